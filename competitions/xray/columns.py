"""The names in the chest X-ray files."""

KEY, NAME, CLASS, READER, ANSWER = "image_id", "class_name", "class_id", "rad_id", "PredictionString"
CLASSES = (
    "Aortic enlargement",
    "Atelectasis",
    "Calcification",
    "Cardiomegaly",
    "Consolidation",
    "ILD",
    "Infiltration",
    "Lung Opacity",
    "Nodule/Mass",
    "Other lesion",
    "Pleural effusion",
    "Pleural thickening",
    "Pneumothorax",
    "Pulmonary fibrosis",
    "No finding",
)
"""In the order of their ids."""
NORMAL, NORMAL_BOX = CLASSES[14], (0, 0, 1, 1)
NAMES = {str(number): name for number, name in enumerate(CLASSES)}
DICOM = "dicom"
"""The column of `Data.media`."""
