# The sections that the manual shows, in one file. Its hosts and folders are made up.
caps:
  time-zone: Asia/Shanghai
  loops:
    refunds: { concurrency: 20, usd-per-day: 50 }
  providers:
    deepseek: { requests-per-minute: 600, tokens-per-minute: 2000000 }
    "http://10.0.0.5:8000": { requests-per-minute: 120 }

permissions:
  roles:
    clerk:
      tools: ["read_*", "pay"]
      scope:
        read_order: { region: ["north", "east/*"] }
  tasks:
    maker:
      tools: ["read_*"]

serve:
  host: 127.0.0.1
  port: 4680
  inbox: inbox
  allow-hosts: [loops.example]
  allow-origins: [https://shop.example]
  limits: { rate: 100 }

sources:
  refunds:
    - folder: /mnt/share/refunds
    - poll:
        url: https://shop.example/api/refunds
        token_env: SHOP_TOKEN
        list: data.list
        cursor: { param: after, reply: data.next }
    - webhook: { name: shop, secret_env: SHOP_SECRET, map: { item: data } }
    - redis: { url_env: REDIS_URL, stream: refunds }
  digest:
    - cron: { schedule: "0 9 * * MON-FRI", time_zone: Asia/Shanghai }
  orders:
    - webhook:
        secret_env: SHOP_SECRET
        map:
          - { when: { type: [order.created, order.changed] }, item: data }
          - { when: { $headers.x-event: paid }, signal: paid, id: data.order, value: data.cents }
