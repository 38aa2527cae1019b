"""The commands, and all that knows of DVC or of a study's folders."""
