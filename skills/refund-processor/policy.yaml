# The default refund policy. Copy what you want to change into a file of your own, and pass it with --policy.
# Anything that your file leaves out keeps the value here. Your lists of names and words are added to these.
# In a copy of the whole skill, given with --skill, edit this file itself: there a list replaces the built-in one.

window_days: 7 # calendar days from the day after signing, up to the day of the request
fee: 15 # taken off once per refund of delivered goods
approve_above: 20000 # a larger refund waits for approval
wait_days: 14 # a wait for a carrier or a return goes to a person after this long
currency: CNY
time_zone: Asia/Shanghai

language: zh # of the notices: zh or en
contact:
  zh: 人工客服
  en: our customer service team
working_days: # until the money arrives: from, to
  not_shipped: [1, 3]
  intercepted: [3, 5]
  returned: [5, 7]

# A notice can use {customer} {order} {product} {amount} {fee} {days} {window} {contact}.
notices:
  zh:
    refund: 您好，订单 {order}（{product}）的退款 {amount} 已受理，预计 {days} 个工作日内原路退回。
    refund_less_fee: 您好，订单 {order}（{product}）已扣除运费 {fee}，退款 {amount} 预计 {days} 个工作日内原路退回。
    intercept: 您好，订单 {order}（{product}）的包裹正在拦截，拦截成功后将为您退款。
    await_return: 您好，请将订单 {order}（{product}）的商品寄回。收到后将扣除运费 {fee}，为您退款 {amount}。
    refuse: 很抱歉，订单 {order}（{product}）已超过签收后 {window} 天的退货期限，无法退款。如有疑问，请联系{contact}。
    refuse_by_hand: 很抱歉，订单 {order}（{product}）的退款申请经人工审核未能通过。如有疑问，请联系{contact}。
  en:
    refund: Your refund of {amount} for order {order} ({product}) will reach you in {days} working days.
    refund_less_fee: Your refund of {amount} for order {order} ({product}), after a fee of {fee}, will reach you in {days} working days.
    intercept: We are intercepting the parcel for order {order} ({product}). Your refund follows once it is stopped.
    await_return: Please send back order {order} ({product}). Once it arrives we will refund {amount}, after a fee of {fee}.
    refuse: We are sorry that we cannot refund order {order} ({product}), as the {window}-day return window has passed. You can reach {contact} with any question.
    refuse_by_hand: We have reviewed your request for order {order} ({product}) and are sorry that we cannot refund it. You can reach {contact} with any question.

# Names of columns. Case, spaces and notes in brackets do not matter. Where a file has two, the earlier name wins.
columns:
  refund_id: [退款单号, 退款编号, 售后单号, 服务单号, 售后编号, 退款ID, refund_no, refund_number]
  order_id: [订单号, 订单编号, 主订单编号, order_no, order_number]
  product: [商品, 商品名称, 商品标题, 宝贝标题, product_name, item]
  amount:
    [买家实付金额, 买家实际支付金额, 实付金额, 实付款, amount_paid, paid, 订单金额, order_amount, order_total, 金额]
  refund_amount:
    [申请退款金额, 退款金额, 买家退款金额, 退款总额, 应退金额, 申请金额, requested_amount, amount_requested]
  order_status: [订单状态, 发货状态]
  customer: [买家, 客户, 客户名称, 买家昵称, 买家会员名, customer_name, buyer]
  customer_level: [会员等级, 客户等级]
  logistics_no: [物流单号, 快递单号, 运单号, tracking_number]
  intercept_status: [拦截状态]
  sign_date: [签收日期, 签收时间, signed_at, delivered_at]
  returned: [是否退回, 是否已退回]
  requested_at: [申请时间, 退款申请时间, 申请日期, 退款的申请时间, 售后申请时间, request_date]
  reason: [退款原因, 买家退款原因, 售后原因, 申请原因, refund_reason]
  refund_status: [退款状态, 售后状态, 服务单状态]
  type: [售后类型, 退款类型, 服务类型, refund_type]
  currency: [币种, 货币]
# Any other column is still looked at: one that seems to be the requested amount is refused, and a cell that says the
# refund is over sends its case to a person. List here the columns that mean no such thing.
ignored_columns: [导出时间, exported_at]

# What the cells mean. A value that is not listed here sends the case to a person.
statuses:
  order:
    not_shipped: [待发货, 未发货, 等待发货, 等待卖家发货, "买家已付款，等待卖家发货", 已付款, 等待出库, unshipped]
    shipped:
      [已发货, 待收货, 运输中, 卖家已发货, "卖家已发货，等待买家确认", "已发货，待签收", "已发货，待收货", in_transit]
    delivered: [已签收, 已收货, 交易成功, 已完成, signed]
    closed: [交易关闭, 已关闭, 已取消, cancelled]
  refund: # all but "open" also count in the order's status column
    open:
      [
        待处理,
        待审核,
        处理中,
        申请中,
        退款中,
        售后中,
        待退款,
        等待卖家同意,
        待商家处理,
        "买家已经申请退款，等待卖家同意",
        等待买家退货,
        待买家退货,
        "卖家已经同意退款，等待买家退货",
        等待卖家确认收货,
        待商家收货,
        "买家已经退货，等待卖家确认收货",
        pending,
        requested,
      ]
    refunded:
      [退款成功, 已退款, 退款完成, "未发货，退款成功", "已发货，退款成功", "已签收，退款成功", "已收货，退款成功"]
    withdrawn: [已撤销, 买家已撤销, 已撤回, 已取消, 退款关闭, 售后关闭, 已关闭, cancelled, canceled, closed]
  intercept:
    none: [未拦截, 拦截中, 待拦截, 已申请拦截, 无, 否, pending, "no"]
    intercepted: [已拦截, 拦截成功, 是, succeeded, "yes"]
    failed: [拦截失败]
  returned: # "yes" means that the shop has received the goods, not that they were posted
    "yes": [是, 已退回, 已收到, 已收货, 已入库, 商家已收货, "true", "y", "1", received]
    "no": [否, 未退回, 已寄出, 已寄回, 退回中, 运输中, 待收货, "false", "n", "0", posted]
  type:
    refund: [退款, 退货, 退货退款, 退款退货, return, return_and_refund]
    refund_only: [仅退款, 未发货仅退款, 已发货仅退款]
    not_money: [换货, 补寄, 补发, 维修, exchange, replacement, reship, repair]

# A reason that contains one of these is a complaint, to which the no-reason window and the fee do not apply.
complaints:
  [
    质量,
    破损,
    故障,
    少件,
    损坏,
    坏了,
    瑕疵,
    缺件,
    漏发,
    少发,
    错发,
    发错,
    假货,
    假冒,
    不符,
    过期,
    变质,
    无法开机,
    无法使用,
    defect,
    damaged,
    broken,
    faulty,
    missing,
    quality,
    wrong item,
    counterfeit,
    not as described,
  ]
