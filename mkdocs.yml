site_name: provefit
strict: true
theme: readthedocs
markdown_extensions: [tables, fenced_code]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            inherited_members: true
            show_root_heading: true
            show_source: false
nav:
  - index.md
  - Guide:
      - guide/tutorial.md
      - guide/app.md
      - guide/cards.md
      - guide/decisions.md
      - guide/evidence.md
      - guide/study.md
      - guide/input.md
      - guide/report.md
      - guide/export.md
      - guide/privacy.md
      - guide/certificate.md
      - guide/embeddings.md
  - Reference:
      - reference/cli.md
      - reference/api.md
      - reference/docstrings.md
      - reference/model-format.md
      - reference/benchmarks.md
  - Methods:
      - methods/mathematics.md
      - methods/learners.md
      - methods/search-trees.md
      - methods/search-rules.md
      - methods/search-spheres.md
      - methods/search-hyperplanes.md
      - methods/lab.md
  - architecture.md
