# A parcel is `name: [FreeSurfer's left number, its right, CerebrA's right labels...]`.
# CerebrA's left labels are 51 higher. A parcel with one number has no sides.
csf:
  csf: [24, 24]
  lateral_ventricle: [4, 43, 41]
  inferior_lateral_ventricle: [5, 44, 5]
  third_ventricle: [14, 14, 29]
  fourth_ventricle: [15, 15, 37]
white:
  cerebral_white_matter: [2, 41]
  cerebellum_white_matter: [7, 46, 39]
  brain_stem: [16, 16, 11]
  ventral_diencephalon: [28, 60, 26, 25, 17]  # with the basal forebrain and the optic tracts
structure:
  thalamus: [10, 49, 40]
  caudate: [11, 50, 49]
  putamen: [12, 51, 21]
  pallidum: [13, 52, 27]
  hippocampus: [17, 53, 48]
  amygdala: [18, 54, 19]
  accumbens: [26, 58, 4]
grey:
  cerebellum_cortex: [8, 47, 46, 50, 2, 20]  # with the vermis
  caudal_anterior_cingulate: [1002, 2002, 30]
  caudal_middle_frontal: [1003, 2003, 42]
  cuneus: [1005, 2005, 43]
  entorhinal: [1006, 2006, 36]
  fusiform: [1007, 2007, 24]
  inferior_parietal: [1008, 2008, 10]
  inferior_temporal: [1009, 2009, 3]
  isthmus_cingulate: [1010, 2010, 33]
  lateral_occipital: [1011, 2011, 34]
  lateral_orbitofrontal: [1012, 2012, 7]
  lingual: [1013, 2013, 12]
  medial_orbitofrontal: [1014, 2014, 15]
  middle_temporal: [1015, 2015, 28]
  parahippocampal: [1016, 2016, 18]
  paracentral: [1017, 2017, 16]
  pars_opercularis: [1018, 2018, 32]
  pars_orbitalis: [1019, 2019, 44]
  pars_triangularis: [1020, 2020, 22]
  pericalcarine: [1021, 2021, 6]
  postcentral: [1022, 2022, 13]
  posterior_cingulate: [1023, 2023, 47]
  precentral: [1024, 2024, 35]
  precuneus: [1025, 2025, 31]
  rostral_anterior_cingulate: [1026, 2026, 8]
  rostral_middle_frontal: [1027, 2027, 1]
  superior_frontal: [1028, 2028, 38]
  superior_parietal: [1029, 2029, 9]
  superior_temporal: [1030, 2030, 45]
  supramarginal: [1031, 2031, 51]
  transverse_temporal: [1034, 2034, 14]
  insula: [1035, 2035, 23]

# Unions of both sides. Those for PET follow the UC Berkeley pipeline of ADNI, except that DKT has
# shared the frontal and temporal poles and the banks of the superior temporal sulcus among their
# neighbours.
composites:
  hippocampus: [hippocampus]
  ventricles: [lateral_ventricle, inferior_lateral_ventricle]
  meta_temporal: [amygdala, entorhinal, fusiform, inferior_temporal, middle_temporal]
  braak_1: [entorhinal]
  braak_3_4: [amygdala, parahippocampal, fusiform, lingual, middle_temporal, inferior_temporal,
              "*_cingulate", insula]
  braak_5_6: ["*_frontal", "*_orbitofrontal", "pars_*", "*_parietal", supramarginal, precuneus,
              lateral_occipital, superior_temporal, transverse_temporal, pericalcarine, cuneus,
              precentral, postcentral, paracentral]
  amyloid_summary: ["*_frontal", "*_orbitofrontal", "pars_*", "*_cingulate", "*_parietal",
                    supramarginal, precuneus, superior_temporal, middle_temporal, inferior_temporal]
  cerebellar_grey: [cerebellum_cortex]
  whole_cerebellum: [cerebellum_cortex, cerebellum_white_matter]
