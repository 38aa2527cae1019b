"""Small made-up downloads. Every id and value is invented, and image files hold only their name."""

from pathlib import Path

from alzfuse.cohort.cohort import Cohort
from alzfuse.cohort.read import read_cohort
from alzfuse.cohort.settings import DataSettings
from alzfuse.cohort.target import with_target
from alzfuse.cohort.target_settings import TargetSettings

T1 = "Accelerated_Sagittal_MPRAGE"
TAU = "AV1451_Coreg,_Avg,_Std_Img_and_Vox_Siz,_Uniform_6mm_Res"
DXSUM = "DXSUM_01Jan2026.csv"
PTDEMOG = "PTDEMOG_01Jan2026.csv"
UPENN = "UPENN_PLASMA_FUJIREBIO_QUANTERIX_01Jan2026.csv"
ANN, BOB, CAT, NEW = "901_S_0021", "901_S_0022", "902_S_10021", "903_S_0030"


def write(path: Path, *lines: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines) or str(path), encoding="utf-8")
    return path


class Folder:
    def __init__(self, root: Path, format: str):
        self.root, self.format = root / "raw", format
        self.exclusions = root / "exclude.csv"
        self.root.mkdir(parents=True)

    def write(self, name, *lines):
        return write(self.root / name, *lines)

    def add(self, name, *lines):
        self.write(name, *(self.root / name).read_text().splitlines(), *lines)

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))

    def read(self, **settings):
        data = DataSettings(format=self.format, **settings)
        cohort, findings = read_cohort(self.root, data, self.exclusions)
        findings.raise_problems()
        return cohort

    def ask(self, target, **settings):
        """The cohort under a target."""
        data, target = DataSettings(format=self.format, **settings), TargetSettings(**target)
        cohort, findings = read_cohort(self.root, data, self.exclusions, target)
        findings.raise_problems()
        cohort.save(stored := self.root.parent / "ingested")
        return with_target(Cohort.load(stored), target)

    def visits(self, **settings):
        return self.read(**settings).visits.set_index("visit")

    def reasons(self, **settings):
        excluded = self.read(**settings).excluded
        names = excluded["visit"].fillna(excluded["subject"])
        return dict(zip(names, excluded["reason"], strict=True))

    def findings(self, **settings):
        return read_cohort(
            self.root, DataSettings(format=self.format, **settings), self.exclusions
        )[1]


class Adni(Folder):
    """ANN (CN), BOB (MCI) and CAT (AD), each with a tau scan on 15 January 2020."""

    def __init__(self, root: Path):
        super().__init__(root, "adni")
        self.images = 100
        self.write(DXSUM, "PHASE,PTID,RID,VISCODE,EXAMDATE,DIAGNOSIS,DXDDUE")
        self.write(PTDEMOG, "PTID,RID,VISDATE,PTGENDER,PTDOB,PTDOBYY")
        self.write(
            UPENN,
            "PTID,RID,EXAMDATE,pT217_F,AB42_F,AB40_F,AB42_AB40_F,pT217_AB42_F,NfL_Q",
            f"{ANN},21,2020-01-20,0.125,25,250,0.1,0.005,-5",
            f"{BOB},22,2019-12-16,1.25,20,250,0.08,0.0625,17.5",
        )
        self.person(ANN, 1, sex=2)
        self.person(BOB, 2)
        self.person(CAT, 3)

    def person(self, ptid, diagnosis, sex=1):
        self.add(PTDEMOG, f"{ptid},{int(ptid[6:])},2019-12-13,{sex},01/1950,1950-01-01")
        self.diagnosis(ptid, "2020-01-25", diagnosis)
        self.image(ptid, T1, "2020-01-10")
        self.image(ptid, TAU, "2020-01-15")

    def diagnosis(self, ptid, day, code, cause=""):
        self.add(DXSUM, f"ADNI3,{ptid},{int(ptid[6:])},v{day},{day},{code},{cause}")

    def visit(self, ptid, day, code):
        self.diagnosis(ptid, day, code)
        self.image(ptid, T1, day)
        self.image(ptid, TAU, day)

    def image(
        self, ptid, description, day, ending=".nii", count=1, folder="I", ids=True, kind=None
    ):
        self.images += 1
        kind = kind or ("PT" if "Co" in description and "Corr" not in description else "MR")
        place = f"ADNI/{ptid}/{description}/{day}_10_11_12.0/{folder}{self.images}"
        stem = f"{place}/ADNI_{ptid}_{kind}_{description}_br_raw_20211231235959999"
        tail = f"_S7_I{self.images}" if ids else ""
        names = tuple(f"{stem}_{number + 1}{tail}{ending}" for number in range(count))
        for name in names:
            self.write(name)
        return names


def manifest(root, header, *rows):
    folder = Folder(root, "manifest")
    folder.write("manifest.csv", header, *rows)
    return folder


def labels(cohort):
    return cohort.labels().to_dict()


def left_out(cohort):
    lost = cohort.excluded[~cohort.excluded["subject"].isin(cohort.visits["subject"])]
    return dict(zip(lost["subject"], lost["reason"], strict=True))
