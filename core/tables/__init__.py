"""Label, trace and COCO files, read as people save them and written safely."""
