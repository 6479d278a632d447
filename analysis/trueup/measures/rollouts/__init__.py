"""What happens while pods are replaced."""
