new_policies:
  type: covermap.project.sources.PoliciesDataset
  filepath: ${globals:quotes_path}
  metadata: {kedro-viz: {layer: inputs}}

quotes:
  type: covermap.project.datasets.PolicyRowsDataset
  filepath: ${globals:data_dir}/08_quotes/quotes.parquet
  versioned: true
  metadata: {kedro-viz: {layer: quotes}}

totals:
  type: covermap.project.datasets.TableDataset
  filepath: ${globals:data_dir}/08_quotes/totals.parquet
  versioned: true
  metadata: {kedro-viz: {layer: quotes}}
