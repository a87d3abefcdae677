"""Loops over dependency trees: their shape, RDLM's events, insertion examples."""
