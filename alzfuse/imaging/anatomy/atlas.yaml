# Regions are named after Harvard-Oxford's labels, in lower case; `*` matches anything, so a
# pattern takes both sides.
macro:
  # Early tau: Braak stages I to IV and the inferior and medial parietal cortex.
  tau_ad_signature:
    - "*_amygdala"
    - "*_parahippocampal_gyrus_*"
    - "*_fusiform_cortex*"
    - "*_inferior_temporal_gyrus_*"
    - "*_middle_temporal_gyrus_*"
    - "*_angular_gyrus"
    - "*_precuneous_cortex"
    - "*_cingulate_gyrus_posterior_division"
  # The frontal, cingulate, lateral parietal and lateral temporal cortex of amyloid PET composites.
  amyloid_composite:
    - "*_frontal_pole"
    - "*_frontal_gyrus*"
    - "*_frontal_medial_cortex"
    - "*_frontal_orbital_cortex"
    - "*_cingulate_gyrus_*"
    - "*_precuneous_cortex"
    - "*_superior_parietal_lobule"
    - "*_supramarginal_gyrus_*"
    - "*_angular_gyrus"
    - "*_superior_temporal_gyrus_*"
    - "*_middle_temporal_gyrus_*"
  medial_temporal:
    - "*_hippocampus"
    - "*_amygdala"
    - "*_parahippocampal_gyrus_*"
  hippocampus:
    - "*_hippocampus"
  lateral_temporal:
    - "*_temporal_gyrus_*"
  posterior_default_mode:
    - "*_precuneous_cortex"
    - "*_cingulate_gyrus_posterior_division"
    - "*_angular_gyrus"
  parietal:
    - "*_superior_parietal_lobule"
    - "*_supramarginal_gyrus_*"
    - "*_angular_gyrus"
    - "*_precuneous_cortex"
  cingulate:
    - "*_cingulate_gyrus_*"
  # After Jack et al. 2017; the anterior parahippocampal gyrus stands for the entorhinal cortex.
  meta_temporal:
    - "*_amygdala"
    - "*_parahippocampal_gyrus_*"
    - "*_temporal_fusiform_cortex_*"
    - "*_temporal_occipital_fusiform_cortex"
    - "*_inferior_temporal_gyrus_*"
    - "*_middle_temporal_gyrus_*"

# The inferior cerebellum, in AAL's labels.
reference:
  - "cerebelum_crus*"
  - "cerebelum_7b_*"
  - "cerebelum_[89]_*"
  - "cerebelum_10_*"
  - "vermis_[6789]"
  - "vermis_10"
