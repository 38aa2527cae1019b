"""The reader of ADNI downloads."""
