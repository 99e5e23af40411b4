"""The speed benchmark and its contenders."""
