"""What `tocad edit` runs and shows."""
