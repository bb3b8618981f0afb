"""Region encodings and statistics into boosted trees and a net."""
