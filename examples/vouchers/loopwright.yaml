# Under serve or run --watch, either loop asks the shop for its late orders.
sources:
  vouchers:
    - poll:
        url: ${SHOP_URL}/late-orders
        every: 1m
