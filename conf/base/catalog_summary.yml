chosen_vs_baseline:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/06_summary/chosen_vs_baseline.parquet
  versioned: true
  metadata: {kedro-viz: {layer: summary}}

findings:
  type: json.JSONDataset
  filepath: ${globals:data_dir}/06_summary/findings.json
  versioned: true
  metadata: {kedro-viz: {layer: summary}}

population_stability:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/06_summary/population_stability.parquet
  versioned: true
  metadata: {kedro-viz: {layer: summary}}

refresh_changes:
  type: pandas.ParquetDataset
  filepath: ${globals:data_dir}/06_summary/refresh_changes.parquet
  versioned: true
  metadata: {kedro-viz: {layer: summary}}

headline:
  type: json.JSONDataset
  filepath: ${globals:data_dir}/06_summary/headline.json
  versioned: true
  metadata: {kedro-viz: {layer: summary}}
