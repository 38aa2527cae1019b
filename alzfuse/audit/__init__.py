"""Checks for leaks and shortcuts."""
