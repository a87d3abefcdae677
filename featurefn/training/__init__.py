"""Training networks with torch. Import this package only in order to train."""
