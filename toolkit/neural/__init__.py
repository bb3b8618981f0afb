"""Everything that imports torch. Models import it when they are fitted, never before."""
