"""The clips of a DICOM study, as a scanner exports them."""

import io

import numpy as np

from tests.media.making import dicom, save
from tests.store.made import speckle

TAGS = {
    "SpecificCharacterSet": "ISO_IR 192",
    "PatientID": "P-1",
    "PatientName": "Müller^Jo",
    "PatientBirthDate": "19500302",
    "StudyInstanceUID": "1.2.3",
    "StudyDate": "20210102",
    "ContentDate": "20210102",
    "AccessionNumber": "ACC7",
    "OperatorsName": "Roe^Ann",
    "Manufacturer": "Acme",
    "ManufacturerModelName": "Sono",
}


def scanned(minute, frames=None, **tags):
    """The bytes of the clip that was taken at this minute past two, the same every time."""
    own = {"ContentTime": f"14{minute:02}00", "SOPInstanceUID": f"1.2.4.{minute}"}
    pixels = np.array(speckle(minute, 40) if frames is None else frames)
    dataset = dicom(pixels, "RGB", **TAGS | own | {"SeriesInstanceUID": "1.2.9"} | tags)
    return save(dataset, io.BytesIO()).getvalue()
