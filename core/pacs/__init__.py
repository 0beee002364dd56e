"""DICOM networking, and the watched folder. Only `service` and `sending` import pynetdicom."""
