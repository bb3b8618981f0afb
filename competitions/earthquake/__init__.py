"""Richter's Predictor (DrivenData): the damage grade of buildings after the 2015 Gorkha earthquake."""
