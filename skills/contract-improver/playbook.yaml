# The house standard for contracts. Code applies it; SKILL.md tells the agents about it.
# A setting that you leave out keeps its default. A list replaces the default list.

# A draft beyond these is at fault. They are house policy, not statute, and are never shown to the other side.
limits:
  penalty_percent: 20 # of the price
  penalty_ratio: 1.5 # one side's penalty over the other's
  advance_percent: 70 # paid before anything is delivered
  payment_days: 90
  confidentiality_years: 2 # after the contract ends

# What the editor proposes. Set one tighter than its limit to keep room for negotiation.
terms:
  deadline_days: 10 # business days, in place of "as soon as possible"
  urgent_hours: 24 # the same, for a leak, an accident or an outage
  delivery_days: 30
  payment_days: 30
  advance_percent: 30
  daily_penalty_percent: 0.05
  penalty_cap_percent: 20
  confidentiality_years: 3

# The title decides the kind: in Chinese by the last of these words in it, and in English by the first kind here that fits.
# A missing element is an error where it is required, and a warning where it is expected.
kinds:
  nda:
    titles: [保密, non-disclosure, nondisclosure, confidentiality, confidential disclosure, NDA, MNDA]
    required: [parties, confidentiality, signatures]
    expected: [penalty]
  amendment:
    titles: [补充协议, 变更协议, 解除协议, 终止协议, 和解协议, amendment, addendum, termination, settlement]
    required: [parties, signatures]
  employment:
    titles: [劳动合同, 聘用, 实习, employment, internship]
    required: [parties, amount, payment, signatures]
    expected: [confidentiality]
  lease:
    titles: [租赁, 租房, lease, tenancy, rental]
    required: [parties, amount, payment, delivery, penalty, signatures]
  loan:
    titles: [借款, 贷款, loan]
    required: [parties, amount, payment, penalty, signatures]
  licence:
    titles: [许可, 授权, licence, license, licensing]
    required: [parties, amount, payment, penalty, confidentiality, ip, signatures]
  works:
    titles: [工程, 施工, 装修, 运输, 仓储, 物业, 保洁, 维修, 维保, construction, transportation, carriage, cleaning]
    required: [parties, amount, payment, delivery, penalty, signatures]
    expected: [confidentiality]
  development:
    titles: [开发, 设计, 研发, 定制, 制作, development, design]
    required: [parties, amount, payment, delivery, penalty, confidentiality, ip, signatures]
  service:
    titles:
      [
        服务,
        咨询,
        顾问,
        外包,
        派遣,
        委托,
        数据,
        service,
        services,
        consulting,
        consultancy,
        contractor,
        subscription,
        cloud,
        SaaS,
      ]
    required: [parties, amount, payment, delivery, penalty, confidentiality, ip, signatures]
  sale:
    titles: [采购, 买卖, 购销, 销售, 供货, 供应, 订购, 订货, 购买, purchase, sale, sales, supply]
    required: [parties, amount, payment, delivery, penalty, confidentiality, signatures]
    expected: [ip]
  other:
    required: [parties, penalty, signatures]
    expected: [amount, payment, delivery, confidentiality, ip]

# What contracts call their two sides: the one that pays, then the one that provides.
roles:
  - [买方, 卖方]
  - [买受人, 出卖人]
  - [需方, 供方]
  - [采购方, 供货方]
  - [采购方, 供应商]
  - [采购人, 供应商]
  - [委托方, 受托方]
  - [委托人, 受托人]
  - [委托方, 开发方]
  - [客户方, 服务方]
  - [定作人, 承揽人]
  - [发包人, 承包人]
  - [发包方, 承包方]
  - [承租方, 出租方]
  - [承租人, 出租人]
  - [借款人, 贷款人]
  - [借款人, 出借人]
  - [被许可方, 许可方]
  - [受让方, 转让方]
  - [托运人, 承运人]
  - [用人单位, 劳动者]
  - [接收方, 披露方]
  - [接收方, 提供方]
  - [Buyer, Seller]
  - [Buyer, Supplier]
  - [Purchaser, Vendor]
  - [Purchaser, Seller]
  - [Customer, Provider]
  - [Customer, Supplier]
  - [Customer, Vendor]
  - [Client, Service Provider]
  - [Client, Consultant]
  - [Client, Contractor]
  - [Client, Developer]
  - [Client, Agency]
  - [Company, Consultant]
  - [Company, Contractor]
  - [Distributor, Manufacturer]
  - [Tenant, Landlord]
  - [Lessee, Lessor]
  - [Licensee, Licensor]
  - [Borrower, Lender]
  - [Employer, Employee]
  - [Receiving Party, Disclosing Party]
  - [Recipient, Discloser]

vague:
  # Errors that the editor replaces with a deadline.
  deadlines:
    [
      尽快,
      尽早,
      尽速,
      从速,
      早日,
      适时,
      择期,
      择机,
      择日,
      合理期限,
      合理的期限,
      合理时间,
      合理的时间,
      合理期间,
      适当时候,
      适当的时候,
      适当时间,
      适当的时间,
      适当时机,
      适当的时机,
      适当期限,
      最短时间,
      最短的时间,
      尽可能快地,
      as soon as possible,
      as soon as practicable,
      as soon as reasonably possible,
      as quickly as possible,
      as early as possible,
      ASAP,
      in due course,
      in due time,
      in the near future,
      at its earliest convenience,
      at their earliest convenience,
      at the earliest opportunity,
      at an appropriate time,
      at a convenient time,
      when convenient,
    ]
  # Errors when they stand beside a quantity.
  before_quantity: [约, 大约, 大概, 大致, 将近, approximately, approx., about, around, roughly, circa]
  after_quantity: [左右, 上下, or so, or thereabouts, more or less]
  # Errors for which the editor has no fix of its own.
  errors: []
  warnings:
    [
      及时,
      尽量,
      酌情,
      原则上,
      视情况,
      promptly,
      reasonable time,
      reasonable period,
      reasonable timeframe,
      as soon as reasonably practicable,
    ]

# Changes a rule's findings to error, warning or off, as in: completeness.amount-words: warning
severity: {}

# The model reviewer reads a long contract in parts of this size.
review_characters: 24000

# Fallback clauses, for an element that is missing.
clauses:
  amount:
    zh: { title: 合同价款, text: "本合同总价为{price}。" }
    en: { title: Price, text: "The total price is {price}." }
  payment:
    zh:
      {
        title: 付款方式,
        text: "{payer}应在验收合格并收到发票后{payment_days}日内，以银行转账方式向{provider}支付合同价款。",
      }
    en: { title: Payment, text: "{payer} shall pay each invoice within {payment_days} days after receiving it." }
  delivery:
    zh: { title: 交付期限, text: "{provider}应在本合同生效后{delivery_days}日内向{payer}交付本合同约定的标的。" }
    en:
      {
        title: Delivery,
        text: "{provider} shall deliver within {delivery_days} days after this Agreement takes effect.",
      }
  penalty:
    zh:
      title: 违约责任
      text: 任何一方逾期履行本合同义务的，每逾期一日，应按逾期部分金额的{daily_penalty_percent}%向对方支付违约金，违约金总额不超过合同总价的{penalty_cap_percent}%。
    en:
      title: Late Performance
      text: >-
        If either party performs late, it shall pay the other liquidated damages of {daily_penalty_percent}% of the value of
        the late performance for each day of delay, up to {penalty_cap_percent}% of the total price.
  confidentiality:
    zh:
      title: 保密
      text: 双方对因本合同知悉的对方商业秘密承担保密义务，未经对方书面同意不得向第三方披露。保密义务在合同期内及合同终止后{confidentiality_years}年内持续有效。
    en:
      title: Confidentiality
      text: >-
        Each party shall keep the other's non-public information confidential and use it only to perform this Agreement.
        These confidentiality obligations last for the term and for {confidentiality_years} years after it ends.
  ip:
    zh:
      title: 知识产权
      text: 各方在本合同签订前已有的知识产权仍归各自所有。{provider}为{payer}专门完成的成果，其知识产权在合同价款付清后归{payer}所有。
    en:
      title: Intellectual Property
      text: >-
        Each party retains its pre-existing intellectual property. Once the price is paid, {payer} owns the intellectual
        property in what {provider} creates specifically for it under this Agreement.
  dispute:
    zh:
      {
        title: 争议解决,
        text: 因本合同产生的争议，双方应协商解决；协商不成的，任何一方可向被告住所地有管辖权的人民法院提起诉讼。,
      }
    en:
      title: Disputes
      text: >-
        The parties shall first try to settle any dispute by negotiation. If it is not settled within 30 days, either party
        may bring it before the competent courts where the defendant has its registered office.

# Wording that the editor puts into a clause that is there.
sentences:
  deadline: { zh: "{deadline_days}个工作日", en: "{deadline_days} business days" }
  urgent: { zh: "{urgent_hours}小时", en: "{urgent_hours} hours" }
  cap: { zh: "，违约金总额不超过{base}的{penalty_cap_percent}%", en: ", up to {penalty_cap_percent}% of {base}" }
  cap_apart:
    {
      zh: "违约金总额不超过{base}的{penalty_cap_percent}%。",
      en: "These sums shall not exceed {penalty_cap_percent}% of {base}.",
    }
  mirror:
    zh: "{other}违反本合同约定的，应按同等标准向{side}支付违约金。"
    en: "If {other} is in breach, it shall pay {side} liquidated damages on the same terms."
  liable:
    zh: "{side}违反本合同约定的，应按同等标准向{other}承担违约责任。"
    en: "If {side} is in breach, it is liable to {other} on the same terms."
  forum:
    zh: 协商不成的，任何一方可向被告住所地有管辖权的人民法院提起诉讼。
    en: If the dispute is not settled within 30 days, either party may bring it before the competent courts where the defendant has its registered office.
  survival:
    zh: 保密义务在合同期内及合同终止后{confidentiality_years}年内持续有效。
    en: These confidentiality obligations last for the term and for {confidentiality_years} years after it ends.
  schedule:
    zh: "{payer}应在合同签订后{deadline_days}个工作日内支付合同价款的{advance_percent}%，在验收合格后{payment_days}日内支付其余{balance_percent}%。"
    en: "{payer} shall pay {advance_percent}% of the price within {deadline_days} business days after signing, and the remaining {balance_percent}% within {payment_days} days after acceptance."
  due:
    zh: "{payer}应在各期付款条件成就后{payment_days}日内支付相应款项。"
    en: "{payer} shall pay each amount within {payment_days} days after it is invoiced."
  background_ip:
    zh: 履行本合同专门产生的成果，其知识产权归{side}所有；各方在本合同签订前已有或独立取得的知识产权仍归各自所有。
    en: "{side} owns the intellectual property in what is created specifically under this Agreement, and each party retains its pre-existing intellectual property."
  licence:
    zh: 合同价款付清后，{payer}可永久使用该成果。
    en: Once the price is paid, {payer} has a perpetual licence to use it.
  signature:
    zh: "{side}（盖章）：__________　授权代表（签字）：__________　日期：__________"
    en: "Signed for {side}: __________  Name: __________  Date: __________"
