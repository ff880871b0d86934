"""A package, since a library that installs one of this name would otherwise hide this folder."""
