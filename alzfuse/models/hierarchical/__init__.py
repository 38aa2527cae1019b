"""The two-stage PET and plasma branch (fusion paper 4.6 and A.4)."""
