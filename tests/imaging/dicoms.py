"""Small made-up DICOM series, classic or enhanced."""

import numpy as np
from nibabel.affines import from_matvec
from pydicom import Dataset, FileMetaDataset, uid

AFFINE = from_matvec(np.diag([10.0, 11, 12]), [-60, -70, -50])
SHAPE = (12, 14, 10)


def noise(seed=0):
    """Its slices differ in level, so that each has a slope of its own."""
    data = np.random.default_rng(seed).uniform(0.2, 1, SHAPE) * np.linspace(1, 3, SHAPE[2])
    return data.astype(np.float32)


def dataset(**tags):
    made = Dataset()
    made.update({keyword: value for keyword, value in tags.items() if value is not None})
    return made


def clock(seconds):
    minutes, seconds = divmod(int(seconds) % 86_400, 60)
    return f"{minutes // 60:02}{minutes % 60:02}{seconds:02}"


def slices_of(data, affine=AFFINE, **tags):
    """A dict of tags for each slice, stretched over 16 bits as a PET scanner does it."""
    lps = np.diag([-1, -1, 1, 1]) @ affine
    spacing = np.linalg.norm(lps[:3, :2], axis=0)
    slices = []
    for z, plane in enumerate(data.T):
        slope = float(f"{max(plane.max(), 1e-12) / 32_000:.6g}")
        own = {
            "ImageOrientationPatient": (lps[:3, :2] / spacing).T.ravel().round(7).tolist(),
            "ImagePositionPatient": (lps @ [0, 0, z, 1])[:3].round(4).tolist(),
            "PixelSpacing": spacing[::-1].round(5).tolist(),
            "RescaleSlope": slope,
            "RescaleIntercept": 0,
            "Rows": plane.shape[0],
            "Columns": plane.shape[1],
            "PixelData": np.rint(plane / slope).astype("<i2").tobytes(),
        }
        slices.append(own | tags)
    return slices


def t1_slices(data, affine=AFFINE, **tags):
    usual = {"Modality": "MR", "ImageType": ["ORIGINAL", "PRIMARY", "M"], "EchoTime": 3}
    return slices_of(data, affine, **usual | tags)


def pet_slices(frames, minutes=None, injected=9 * 3600, affine=AFFINE, **tags):
    """`minutes` has each frame's start and end after the injection."""
    minutes = minutes or [(75 + 5 * n, 80 + 5 * n) for n in range(len(frames))]
    tracer = dataset(RadiopharmaceuticalStartTime=clock(injected))
    slices = []
    for data, (start, end) in zip(frames, minutes, strict=True):
        usual = {
            "Modality": "PT",
            "ImageType": ["ORIGINAL", "PRIMARY"],
            "SeriesType": ["DYNAMIC", "IMAGE"],
            "CorrectedImage": ["DECY", "ATTN"],
            "NumberOfSlices": data.shape[2],
            "NumberOfTimeSlices": len(frames),
            "AcquisitionTime": clock(injected + 60 * start),
            "ActualFrameDuration": 60_000 * (end - start),
            "FrameReferenceTime": 60_000 * ((start + end) / 2 - minutes[0][0]),
            "RadiopharmaceuticalInformationSequence": [tracer],
        }
        slices += slices_of(data, affine, **usual | tags)
    return [{"ImageIndex": number} | each for number, each in enumerate(slices, 1)]


def _save(path, syntax=uid.ExplicitVRLittleEndian, **tags):
    usual = {
        "SOPClassUID": uid.MRImageStorage,
        "SOPInstanceUID": uid.generate_uid(),
        "SeriesInstanceUID": "1.2.3",
        "SeriesNumber": 1,
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
        "PixelRepresentation": 1,
    }
    made = dataset(**usual | tags)
    made.file_meta = FileMetaDataset()
    made.file_meta.TransferSyntaxUID = (
        uid.ExplicitVRLittleEndian if syntax.is_compressed else syntax
    )
    if syntax.is_compressed:
        made.compress(syntax)
    path.parent.mkdir(parents=True, exist_ok=True)
    made.save_as(path, enforce_file_format=True)


def write_series(folder, slices, without=(), **options):
    """The files' names are in no order. `without` are the places of those to leave out."""
    names = np.random.default_rng(0).permutation(len(slices))
    for place, (name, tags) in enumerate(zip(names, slices, strict=True)):
        if place not in without:
            _save(folder / f"{name}.dcm", **{"InstanceNumber": place + 1} | options | tags)
    return folder


def write_enhanced(path, slices):
    def group(tags, *keywords):
        return [dataset(**{keyword: tags.get(keyword) for keyword in keywords})]

    def frame(tags):
        content = dataset(
            FrameAcquisitionDateTime=tags.get("AcquisitionTime")
            and f"20200115{tags['AcquisitionTime']}",
            FrameAcquisitionDuration=tags.get("ActualFrameDuration"),
        )
        return dataset(
            PlanePositionSequence=group(tags, "ImagePositionPatient"),
            PixelValueTransformationSequence=group(tags, "RescaleSlope", "RescaleIntercept"),
            MRImageFrameTypeSequence=[dataset(FrameType=tags["ImageType"])],
            FrameContentSequence=[content],
        )

    first = slices[0]
    shared = dataset(
        PlaneOrientationSequence=group(first, "ImageOrientationPatient"),
        PixelMeasuresSequence=group(first, "PixelSpacing"),
    )
    whole = ("Modality", "Rows", "Columns", "RadiopharmaceuticalInformationSequence")
    _save(
        path,
        SOPClassUID=uid.EnhancedMRImageStorage,
        NumberOfFrames=len(slices),
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=[frame(each) for each in slices],
        PixelData=b"".join(each["PixelData"] for each in slices),
        **{keyword: first.get(keyword) for keyword in whole},
    )
    return path
