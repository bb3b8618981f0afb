"""Nets and a kernel model on the treated signatures, with controls at zero."""
