import pandas as pd
import pytest

from alzfuse.deploy.page import region_panels
from alzfuse.imaging.anatomy.atlas import load_atlas


@pytest.mark.parametrize(
    ("tracer", "title"), [("AV1451", "Tau"), ("AV45", "Amyloid"), ("", "PET uptake")]
)
def test_a_panel_is_named_by_its_tracer_and_no_region_by_another_marker(tracer, title):
    regions = pd.concat(
        pd.DataFrame({"region": list(load_atlas().regions), "modality": kind, "measure": measure})
        for kind, measure in (("pet", "suvr"), ("mri", "csf_fraction"))
    )
    panels = region_panels(regions, {"tracer": tracer}, {})
    assert [panel["title"] for panel in panels] == [title, "Atrophy"]
    names = " ".join(row["name"] for panel in panels for row in panel["rows"]).lower()
    assert "neocortical composite" in names
    assert "amyloid" not in names and "tau" not in names
