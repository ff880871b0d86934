"""The monogenic signal, phase congruency and LUIFT."""
