# The groups of a made-up shop. A ticket for a person goes to the group that `takes` its kind, or else to the one with
# the most keywords in it.

urgent:
  takes: [safety, legal]
billing:
  takes: [refund]
  keywords: [invoice, payment, charge, charged, 发票, 付款, 扣款]
shipping:
  keywords: [delivery, parcel, courier, address, 物流, 快递, 包裹, 地址]
  # webhook: https://hooks.example.com/shipping
sales:
  always: true # these get no automatic reply
  keywords: [wholesale, bulk order, 批发, 团购]
front-desk:
  takes: [rest]
