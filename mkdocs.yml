site_name: combgym
site_description: Gymnasium environments and agents for combinatorial semi-bandits
site_dir: dist/site
use_directory_urls: false
strict: true
hooks: [docs/site/hooks.py]
watch: [README.md]
extra_css: [site/style.css]
exclude_docs: |
  *.py
  __pycache__/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # the pages fetch nothing from the network
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, search.highlight]
  palette:
    primary: blue grey

markdown_extensions:
  - pymdownx.superfences
  - sane_lists
  - toc:
      permalink: true
      # The anchors that the same pages have when they are read in the repository.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

plugins:
  - search:
      separator: '[\s\-.,:=()\[\]"/]+'
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [docs/site/docstrings.py]
            docstring_style: null
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            preload_modules: [combgym]
            separate_signature: true
            show_root_heading: true
            show_source: false

nav:
  - Start:
      - Home: index.md
      - concepts.md
      - environments.md
      - agents.md
      - experiments.md
      - data.md
  - Agents:
      - writing-an-agent.md
      - identification.md
      - stopping-rule.md
      - rl.md
  - Real outcomes:
      - online.md
      - campaigns.md
      - screens.md
  - Problems:
      - Applications:
          - applications/adverts.md
          - applications/routing.md
          - applications/batches.md
          - examples.md
      - Worlds:
          - worlds/sources.md
          - worlds/contexts.md
          - worlds/slates.md
          - worlds/adversaries.md
          - worlds/correlation.md
          - worlds/knapsacks.md
      - extending.md
  - Measurements:
      - benchmark.md
      - leaderboard.md
      - measurements/regret.md
      - measurements/identification.md
      - measurements/campaigns.md
      - reproduce.md
      - performance.md
  - Reference:
      - reference.md
      - commands.md
      - formats.md
      - changelog.md
      - Python API:
          - api/combgym.md
          - api/agents.md
          - api/combgym.campaigns.md
          - api/combgym.compiled.md
          - api/combgym.datasets.md
          - api/combgym.families.md
          - api/combgym.identification.md
          - api/combgym.oracles.md
          - api/combgym.outcomes.md
          - api/combgym.rewards.md
          - api/combgym.structures.md
          - api/combgym.theory.md
          - api/combgym.wrappers.md
  - Develop:
      - contributing.md
      - architecture.md
