"""The official columns."""

KEY, TARGET, GRADES = "building_id", "damage_grade", (1, 2, 3)
REGIONS = ["geo_level_1_id", "geo_level_2_id", "geo_level_3_id"]
SIZES = ["count_floors_pre_eq", "age", "area_percentage", "height_percentage"]
LETTERS = {
    "land_surface_condition": "tno",
    "foundation_type": "rwuih",
    "roof_type": "nqx",
    "ground_floor_type": "fxvzm",
    "other_floor_type": "qxjs",
    "position": "stjo",
    "plan_configuration": "dquscaomnf",
    "legal_ownership_status": "vawr",
}
MATERIALS = [
    f"has_superstructure_{name}"
    for name in (
        *("adobe_mud", "mud_mortar_stone", "stone_flag", "cement_mortar_stone", "mud_mortar_brick"),
        *("cement_mortar_brick", "timber", "bamboo", "rc_non_engineered", "rc_engineered", "other"),
    )
]
USES = [
    f"has_secondary_use_{name}"
    for name in (
        *("agriculture", "hotel", "rental", "institution", "school"),
        *("industry", "health_post", "gov_office", "use_police", "other"),
    )
]
FEATURES = [
    *REGIONS,
    *SIZES,
    *list(LETTERS)[:-1],
    *MATERIALS,
    *("legal_ownership_status", "count_families", "has_secondary_use"),
    *USES,
]
