new_policies:
  type: covermap.runs.sources.NewPoliciesDataset
  filepath: ${globals:quotes_path}
  metadata: {kedro-viz: {layer: inputs}}

quotes:
  type: covermap.runs.datasets.PolicyRowsDataset
  filepath: ${globals:data_dir}/08_quotes/quotes.parquet
  versioned: true
  metadata: {kedro-viz: {layer: quotes}}
