"""RSNA-MICCAI Brain Tumor Radiogenomics (Kaggle): MGMT promoter methylation from four MRI series."""
