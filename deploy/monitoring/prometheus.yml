global:
  scrape_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: hasoc
    dns_sd_configs:
      - {names: [workers], type: A, port: 6066, refresh_interval: 15s}
