"""The checks behind `tocad doctor`."""
