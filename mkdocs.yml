site_name: optuna-swarm
site_description: Swarm and evolutionary samplers for Optuna

theme:
  name: readthedocs

nav:
  - index.md
  - choosing.md
  - studies.md
  - dashboard.md
  - Algorithms:
      - algorithms/index.md
      - algorithms/issa.md
      - algorithms/ssa.md
      - algorithms/dggo.md
      - algorithms/ggo.md
      - algorithms/pso.md
      - algorithms/gwo.md
      - algorithms/woa.md
      - algorithms/de.md
  - harness.md
  - forecasting.md
  - Results:
      - results.md
      - reproduction.md
  - Reference:
      - limits.md
      - api.md
  - Development:
      - architecture.md
      - benchmarks.md

validation:
  links: {anchors: warn}

markdown_extensions:
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            merge_init_into_class: true
            separate_signature: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false
