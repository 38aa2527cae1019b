# Each stage depends on the code that it imports; a test compares the two. Folds, scans and the
# models of `baselines` and `benchmark` are loops inside a stage, cached item by item.
# `params` may list only keys that `alzfuse check` requires: DVC fails on one that is left out.
stages:
  source:
    cmd: exec sh docker/launch stages.source
    always_changed: true
    outs:
      - data/source.json: {cache: false, persist: true}

  ingest:
    cmd: exec sh docker/launch stages.ingest
    deps: [data/source.json, stages/ingest.py, stages/runner.py, alzfuse/cli/study.py,
           alzfuse/core, alzfuse/cohort]
    params: [data, synthetic]
    outs: [data/ingested]

  preprocess:
    cmd: exec sh docker/launch stages.preprocess
    deps: [data/ingested, stages/preprocess.py, stages/runner.py, alzfuse/cli/study.py,
           alzfuse/core, alzfuse/cohort, alzfuse/imaging]
    params: [preprocess, qc]
    outs: [data/preprocessed, data/qc]

  features:
    cmd: exec sh docker/launch stages.features
    deps: [data/ingested, data/preprocessed, data/qc, stages/features.py, stages/runner.py,
           alzfuse/cli/study.py, alzfuse/core, alzfuse/cohort, alzfuse/imaging]
    params: [features]
    outs: [data/cohort, data/regions, data/features.csv]
    metrics:
      - metrics/cohort.json: {cache: false}

  folds:
    cmd: exec sh docker/launch stages.folds
    deps: [data/cohort, stages/folds.py, stages/runner.py, alzfuse/cli/study.py,
           alzfuse/core, alzfuse/cohort]
    params: [folds]
    outs: [data/folds.csv]

  train:
    foreach: [tab, mri, pet, hier]
    do:
      cmd: exec sh docker/launch stages.train ${item}
      deps: &training
        [data/cohort, data/features.csv, data/folds.csv, data/preprocessed,
         stages/train.py, stages/runner.py,
         alzfuse/cli/study.py, alzfuse/cli/inputs.py, alzfuse/cli/models.py,
         alzfuse/core, alzfuse/cohort, alzfuse/imaging, alzfuse/scores, alzfuse/models]
      params: ["branches.${item}"]
      outs: ["data/models/${item}", "data/predictions/${item}.csv", "data/diagnostics/${item}.json",
             "data/predictions/no_plasma/${item}.csv"]

  # The branches again, inside each fold, for the learned fusions. It fits nothing if any is a network.
  nest:
    cmd: exec sh docker/launch stages.train nested
    deps: *training
    params: [branches.tab, branches.mri, branches.pet, branches.hier]
    outs: [data/models/nested, data/predictions/nested.csv]

  baselines:
    cmd: exec sh docker/launch stages.train baselines
    deps: *training
    params: [baselines]
    outs: [data/models/baselines, data/predictions/baselines.csv, data/diagnostics/baselines.json]

  benchmark:
    cmd: exec sh docker/launch stages.train benchmark
    deps: *training
    params: [benchmark]
    outs: [data/models/benchmark, data/predictions/benchmark.csv, data/diagnostics/benchmark.json]

  explain:
    cmd: exec sh docker/launch stages.explain
    deps: [data/cohort, data/features.csv, data/folds.csv, data/preprocessed,
           data/models/tab, data/predictions/tab.csv, data/models/mri, data/predictions/mri.csv,
           data/models/pet, data/predictions/pet.csv, data/models/hier, data/predictions/hier.csv,
           data/models/baselines, data/predictions/baselines.csv,
           data/models/benchmark, data/predictions/benchmark.csv,
           stages/explain.py, stages/runner.py, alzfuse/cli/study.py, alzfuse/cli/inputs.py,
           alzfuse/core, alzfuse/cohort, alzfuse/imaging, alzfuse/scores, alzfuse/models,
           alzfuse/explain]
    params: [explain]
    outs: [data/explained]

  # From here on nothing depends on volumes or checkpoints, so a fusion experiment pulls neither.
  fuse:
    cmd: exec sh docker/launch stages.fuse
    deps: [data/predictions/tab.csv, data/predictions/mri.csv, data/predictions/pet.csv,
           data/predictions/hier.csv, stages/fuse.py, stages/runner.py, alzfuse/cli/study.py,
           alzfuse/cli/branches.py, alzfuse/core, alzfuse/scores, alzfuse/fusion]
    params: [fusion]
    outs: [data/predictions/fusion.csv, data/diagnostics/soft_decision.json]
    metrics:
      - metrics/fusion.json: {cache: false}

  stack:
    cmd: exec sh docker/launch stages.stack
    deps: [data/predictions/tab.csv, data/predictions/mri.csv, data/predictions/pet.csv,
           data/predictions/hier.csv, data/predictions/nested.csv,
           data/diagnostics/soft_decision.json, stages/stack.py, stages/runner.py, alzfuse/cli/study.py,
           alzfuse/cli/branches.py, alzfuse/core, alzfuse/cohort, alzfuse/scores, alzfuse/fusion]
    params: [stack]
    outs: [data/predictions/stack.csv, data/diagnostics/stack.json]

  evaluate:
    cmd: exec sh docker/launch stages.evaluate
    deps: [data/cohort,
           data/predictions/tab.csv, data/diagnostics/tab.json,
           data/predictions/mri.csv, data/diagnostics/mri.json,
           data/predictions/pet.csv, data/diagnostics/pet.json,
           data/predictions/hier.csv, data/diagnostics/hier.json,
           data/predictions/baselines.csv, data/diagnostics/baselines.json,
           data/predictions/benchmark.csv, data/diagnostics/benchmark.json,
           data/predictions/stack.csv, data/diagnostics/stack.json, data/predictions/fusion.csv,
           stages/evaluate.py, stages/runner.py, alzfuse/cli/study.py,
           alzfuse/core, alzfuse/cohort, alzfuse/scores, alzfuse/fusion, alzfuse/analysis]
    params: [evaluate]
    outs:
      - metrics/statistics.json: {cache: false}
    metrics:
      - metrics/summary.json: {cache: false}
    plots:
      - metrics/plots/models.csv:
          {cache: false, template: bar_horizontal, x: macro_f1, y: model, title: Macro-F1 by model}
      - metrics/plots/roc.csv:
          {cache: false, template: simple, x: false_positive_rate, y: true_positive_rate,
           title: ROC of the fusion (mean over classes)}
      - metrics/plots/confusion.csv:
          {cache: false, template: bar_horizontal, x: people, y: cell, title: Confusions of the fusion}
      - metrics/plots/training.csv:
          {cache: false, template: stages/training-curves.json, x: epoch, y: score,
           title: Training loss and validation score}

  uncertainty:
    cmd: exec sh docker/launch stages.uncertainty
    deps: [data/cohort,
           data/predictions/tab.csv, data/predictions/no_plasma/tab.csv, data/diagnostics/tab.json,
           data/predictions/mri.csv, data/predictions/no_plasma/mri.csv, data/diagnostics/mri.json,
           data/predictions/pet.csv, data/predictions/no_plasma/pet.csv, data/diagnostics/pet.json,
           data/predictions/hier.csv, data/predictions/no_plasma/hier.csv, data/diagnostics/hier.json,
           stages/uncertainty.py, stages/runner.py, alzfuse/cli/study.py, alzfuse/cli/held_out.py,
           alzfuse/cli/branches.py, alzfuse/core, alzfuse/cohort/cohort.py, alzfuse/scores,
           alzfuse/fusion, alzfuse/uncertainty]
    params: [fusion, uncertainty]
    outs:
      - data/predictions/uncertainty.csv
      - metrics/uncertainty.json: {cache: false}

  report:
    cmd: exec sh docker/launch stages.report
    deps: [metrics/statistics.json, metrics/cohort.json, metrics/fusion.json,
           metrics/uncertainty.json,
           stages/report.py, stages/runner.py, alzfuse/cli/study.py, alzfuse/core, alzfuse/cohort,
           alzfuse/imaging, alzfuse/scores, alzfuse/fusion, alzfuse/uncertainty, alzfuse/analysis,
           alzfuse/report]
    params: [preprocess, folds, branches, baselines, benchmark, fusion, stack]
    outs:
      - metrics/report.html: {cache: false}
      - metrics/tables: {cache: false}
      - metrics/figures: {cache: false}
