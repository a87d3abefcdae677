"""Scanners: blocks of bytes to columns of ids."""
