"""Forecasts of lung capacity from the first visit and its CT."""
