"""The official columns."""

KEY, DRUG = "sig_id", "drug_id"
KIND, HOURS, DOSE = "cp_type", "cp_time", "cp_dose"
TREATED, CONTROL = "trt_cp", "ctl_vehicle"
GENES = [f"g-{number}" for number in range(772)]
CELLS = [f"c-{number}" for number in range(100)]
