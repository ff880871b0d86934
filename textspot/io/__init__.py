"""Files in and out: local, zipped or on S3."""
