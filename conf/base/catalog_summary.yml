chosen_vs_baseline:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/06_summary/chosen_vs_baseline.parquet
  versioned: true
  metadata: {kedro-viz: {layer: summary}}

findings:
  type: covermap.project.datasets.JSONDataset
  filepath: ${globals:data_dir}/06_summary/findings.json
  versioned: true
  metadata: {kedro-viz: {layer: summary}}

population_stability:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/06_summary/population_stability.parquet
  versioned: true
  metadata: {kedro-viz: {layer: summary}}

refresh_changes:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/06_summary/refresh_changes.parquet
  versioned: true
  metadata: {kedro-viz: {layer: summary}}

headline:
  type: covermap.project.datasets.JSONDataset
  filepath: ${globals:data_dir}/06_summary/headline.json
  versioned: true
  metadata: {kedro-viz: {layer: summary}}

level_verdicts:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/06_summary/level_verdicts.parquet
  versioned: true
  metadata: {kedro-viz: {layer: summary}}
