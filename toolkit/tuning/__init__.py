"""Optuna over the one fold loop, and nested CV."""
