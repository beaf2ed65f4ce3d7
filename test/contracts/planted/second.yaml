- {
    file: zh-service.md,
    rule: completeness.parties,
    edits: [{ find: "青岛火一五信息科技有限公司", text: "＿＿＿＿＿＿＿＿", all: true }],
  }
- {
    file: zh-service.md,
    rule: completeness.parties,
    edits: [{ drop: "乙方（客户方）", to: "138-0000" }, { find: "乙方（与境出行）", text: "乙方" }],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.parties,
    edits: [{ find: "青岛火一五信息科技有限公司", text: "【公司全称】", all: true }],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.parties,
    edits:
      [
        { paragraph: "委托方（甲方）：", text: "委托方（甲方）：待定（以届时设立的项目公司为准）" },
        { find: "（与境出行）", text: "" },
      ],
  }
- {
    file: zh-purchase.md,
    rule: completeness.parties,
    edits: [{ find: "（青岛火一五信息科技有限公司）", text: "" }, { find: "青岛火一五信息科技有限公司", text: "" }],
  }
- {
    file: zh-nda.md,
    rule: completeness.parties,
    edits: [{ find: "青岛火一五信息科技有限公司", text: "某某科技有限公司", all: true }],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.parties,
    edits:
      [
        { find: "Fonterra (USA) Inc.", text: "[Supplier legal name]", all: true },
        { find: ' or "Fonterra"', text: "" },
        { find: "Fonterra", text: "Supplier", all: true },
      ],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.parties,
    edits: [{ find: "Premier Nutrition Company, LLC", text: "______________________", all: true }],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.parties,
    edits:
      [
        {
          paragraph: "THIS MASTER SUPPLY",
          text: 'This Agreement takes effect on 31 October 2019 ("Effective Date") between the purchaser ("Buyer" or "PNC") and its vendor ("Supplier"), each a "Party".',
        },
        { find: "Fonterra (USA) Inc.", text: "Supplier", all: true },
        { find: "Premier Nutrition Company, LLC", text: "Buyer", all: true },
        { find: "Fonterra", text: "Supplier", all: true },
      ],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: completeness.parties,
    edits: [{ paragraph: "The buyer/End-User", text: "The buyer/End-User: TBC" }],
  }
- {
    file: zh-service.md,
    rule: completeness.amount,
    edits:
      [
        { paragraph: "总服务费", text: "总服务费：人民币______元（大写：__________），含税" },
        { find: "（60,000 元）", text: "" },
        { find: "（60,000 元）", text: "" },
      ],
  }
- {
    file: zh-service.md,
    rule: completeness.amount,
    edits:
      [
        { paragraph: "总服务费", text: "服务费数额由双方在系统开通后另行商定。" },
        { find: "（60,000 元）", text: "" },
        { find: "（60,000 元）", text: "" },
      ],
  }
- {
    file: zh-service.md,
    rule: completeness.amount,
    edits: [{ drop: "总服务费" }, { find: "（60,000 元）", text: "" }, { find: "（60,000 元）", text: "" }],
  }
- {
    file: zh-service.md,
    rule: completeness.amount,
    edits:
      [
        { paragraph: "总服务费", text: "年度订阅费：¥【待填】（含税）" },
        { find: "（60,000 元）", text: "" },
        { find: "（60,000 元）", text: "" },
      ],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.amount,
    edits:
      [
        { paragraph: "260,000", text: "总价：人民币 XXX 万元，含税" },
        { find: "78,000", text: "" },
        { find: "104,000", text: "" },
        { find: "65,000", text: "" },
        { find: "13,000", text: "" },
      ],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.amount,
    edits:
      [
        { paragraph: "260,000", text: "研究开发经费及报酬暂未确定，待需求评审结束后再议。" },
        { find: "78,000", text: "" },
        { find: "104,000", text: "" },
        { find: "65,000", text: "" },
        { find: "13,000", text: "" },
      ],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.amount,
    edits:
      [
        { paragraph: "260,000", text: "开发费用合计：      元（含税）" },
        { find: "78,000", text: "" },
        { find: "104,000", text: "" },
        { find: "65,000", text: "" },
        { find: "13,000", text: "" },
      ],
  }
- {
    file: zh-purchase.md,
    rule: completeness.amount,
    edits:
      [
        { find: "18,500", text: "" },
        { find: "92,500", text: "" },
        { find: "4,200", text: "" },
        { find: "21,000", text: "" },
        { find: "880", text: "" },
        { find: "4,400", text: "" },
        { find: "720", text: "" },
        { find: "3,600", text: "" },
        { find: "121,500", text: "" },
        { find: "（36,450 元）", text: "" },
        { find: "（85,050 元）", text: "" },
        { drop: "总价人民币" },
        { paragraph: "121,500", text: "总价：面议" },
      ],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: completeness.amount,
    edits:
      [
        {
          paragraph: "The products quantity",
          text: "Quantities, specifications and delivery dates are those in each order. The total contract price is USD [●].",
        },
      ],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.amount,
    edits:
      [
        { find: "quantities, price, ", text: "quantities, " },
        {
          after: "1.6 Supplier",
          text: "1.6A Price. The price of the Ingredients has not been settled and is to be agreed by the Parties at a later date.",
        },
      ],
  }
- { file: zh-service.md, rule: completeness.payment, edits: [{ drop: "付款方式", to: "服务上线满" }] }
- {
    file: zh-service.md,
    rule: completeness.payment,
    edits:
      [
        { drop: "7 个工作日内支付", to: "服务上线满" },
        { paragraph: "付款方式", text: "付款时间及方式由双方另行协商确定。" },
      ],
  }
- {
    file: zh-purchase.md,
    rule: completeness.payment,
    edits: [{ drop: "付款方式", to: "85,050" }, { find: "并支付预付款", text: "" }, { find: "退还预付款及", text: "" }],
  }
- {
    file: zh-purchase.md,
    rule: completeness.payment,
    edits: [{ drop: "36,450", to: "85,050" }, { paragraph: "付款方式", text: "结算方式：________________" }],
  }
- { file: zh-tech-development.md, rule: completeness.payment, edits: [{ drop: "支付节点", to: "13,000" }] }
- {
    file: zh-tech-development.md,
    rule: completeness.payment,
    edits: [{ drop: "支付节点", to: "13,000" }, { after: "260,000", text: "款项分几期、何时支付，留待补充协议约定。" }],
  }
- { file: en-cuad-loha-supply.pdf, rule: completeness.payment, edits: [{ drop: "11. PAYMENT", to: "The trustee of" }] }
- {
    file: en-cuad-loha-supply.pdf,
    rule: completeness.payment,
    edits:
      [
        { drop: "Under the Letter of Credit:", to: "The trustee of" },
        { paragraph: "11. PAYMENT", text: "11. TERMS OF PAYMENT: To be discussed." },
      ],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: completeness.payment,
    edits:
      [
        {
          paragraph: "12.1. Payment",
          text: "12.1. Fees. The fees are those listed in the Order. Fees fall due [number] days after invoicing (the “Payment Period”).",
        },
      ],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.payment,
    edits:
      [
        { find: "delivery and payment terms", text: "shipping terms" },
        { after: "1.6 Supplier", text: "1.6A Payment. PNC shall settle each invoice within ____ days of receipt." },
      ],
  }
- { file: zh-purchase.md, rule: completeness.delivery, edits: [{ drop: "第三条 交付方式", to: "包装要求" }] }
- {
    file: zh-purchase.md,
    rule: completeness.delivery,
    edits: [{ paragraph: "交货时间", text: "交货时间：____年____月____日前" }],
  }
- {
    file: zh-purchase.md,
    rule: completeness.delivery,
    edits: [{ paragraph: "交货时间", text: "交货时间：另行通知" }, { paragraph: "交货地点", text: "交货地点：待定" }],
  }
- {
    file: zh-purchase.md,
    rule: completeness.delivery,
    edits:
      [{ drop: "交货时间", to: "包装要求" }, { after: "第三条 交付方式", text: "设备何时何地交付，由双方日后商定。" }],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.delivery,
    edits: [{ drop: "第三条 交付物", to: "总开发周期" }, { find: "与第三条交付物清单", text: "" }],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.delivery,
    edits:
      [
        { drop: "第四条 项目周期", to: "总开发周期" },
        { after: "docx + 双方盖章", text: "第四条 交付期限" },
        { after: "第四条 交付期限", text: "乙方应于合同生效后【  】个月内完成开发并交付全部成果。" },
      ],
  }
- {
    file: zh-service.md,
    rule: completeness.delivery,
    edits: [{ paragraph: "本合同服务期限为", text: "服务自    年    月    日开通，至    年    月    日结束。" }],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: completeness.delivery,
    edits:
      [
        { find: "delivery time and transportation, ", text: "" },
        { paragraph: "7. DATE OF", text: "7. DATE OF SHIPMENT: .............." },
      ],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: completeness.delivery,
    edits:
      [
        { find: "delivery time and transportation, ", text: "" },
        { drop: "7. DATE OF", to: "9. PORT OF" },
        { drop: "13. SHIPMENT", to: "14. SHIPPING ADVICE" },
      ],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.delivery,
    edits:
      [
        { find: "delivery dates, and delivery and payment", text: "and payment" },
        { find: ", including within the time specified on the Purchase Order", text: "" },
        {
          after: "1.6 Supplier",
          text: "1.6A Delivery. The time and place of delivery remain open and will be agreed later.",
        },
      ],
  }
- { file: zh-purchase.md, rule: completeness.penalty, edits: [{ drop: "第七条 违约责任", to: "无法在合理期限" }] }
- {
    file: zh-purchase.md,
    rule: completeness.penalty,
    edits:
      [
        { drop: "乙方逾期交货", to: "无法在合理期限" },
        { after: "第七条 违约责任", text: "（本条内容待双方法务确认后补充）" },
      ],
  }
- { file: zh-tech-development.md, rule: completeness.penalty, edits: [{ drop: "第十条 违约责任", to: "重大缺陷" }] }
- {
    file: zh-tech-development.md,
    rule: completeness.penalty,
    edits:
      [
        { drop: "乙方逾期交付", to: "重大缺陷" },
        { after: "第十条 违约责任", text: "任何一方违约的，应向守约方支付违约金人民币______元。" },
      ],
  }
- {
    file: zh-service.md,
    rule: completeness.penalty,
    edits: [{ drop: "第九条 违约责任", to: "万分之五" }, { drop: "第三条 服务级别", to: "按数据价值" }],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.penalty,
    edits:
      [{ drop: "乙方逾期交付", to: "重大缺陷" }, { after: "第十条 违约责任", text: "违约如何处理，双方另行约定。" }],
  }
- {
    file: zh-data-provision-GF-2025-2615.docx,
    rule: completeness.penalty,
    edits: [{ drop: "第十三条", to: "{{违约处理}}" }, { drop: "一方侵犯知识产权" }, { drop: "如果乙方未按期" }],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: completeness.penalty,
    edits:
      [
        { drop: "18. LATE DELIVERY" },
        { drop: "16. CLAIMS", to: "The Certificate so" },
        { paragraph: "5. PACKING", text: "5. PACKING: Export cartons fit for ocean carriage." },
      ],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: completeness.penalty,
    edits:
      [
        {
          paragraph: "18. LATE DELIVERY",
          text: "18. LATE DELIVERY AND PENALTY: For late delivery the Sellers shall pay a penalty of ___% per week, up to ___% of the value of the delayed goods.",
        },
      ],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.penalty,
    edits:
      [
        { drop: "7 Indemnification and", to: "7.3 Supplier" },
        { drop: "8 Recall", to: "9.2 For the" },
        { drop: "2.4 PNC shall", to: "2.5 Subject" },
        { drop: "6.2 Either" },
        { drop: "21.3 Each right" },
      ],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.confidentiality,
    edits: [{ drop: "第九条 保密条款", to: "承担保密义务" }, { find: "在不泄露甲方商业秘密的前提下，", text: "" }],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.confidentiality,
    edits:
      [
        { paragraph: "承担保密义务", text: "保密事项由双方另行商定。" },
        { find: "在不泄露甲方商业秘密的前提下，", text: "" },
      ],
  }
- {
    file: zh-service.md,
    rule: completeness.confidentiality,
    edits: [{ drop: "第八条 保密条款", to: "承担保密义务" }, { drop: "严格保密" }, { drop: "仅作为数据处理者" }],
  }
- {
    file: zh-service.md,
    rule: completeness.confidentiality,
    edits: [{ paragraph: "承担保密义务", text: "（略）" }, { drop: "严格保密" }, { drop: "仅作为数据处理者" }],
  }
- {
    file: zh-purchase.md,
    rule: completeness.confidentiality,
    edits: [{ drop: "承担保密义务" }, { find: "知识产权与保密", text: "知识产权" }],
  }
- {
    file: zh-data-provision-GF-2025-2615.docx,
    rule: completeness.confidentiality,
    edits:
      [
        { drop: "第十一条", to: "{{保密信息描述}}" },
        { drop: "泄露、不正当使用" },
        { find: "知识产权与商业秘密", text: "知识产权", all: true },
        { find: "或商业秘密", text: "", all: true },
        { find: "和商业秘密", text: "", all: true },
        { find: "、商业秘密", text: "", all: true },
      ],
  }
- { file: en-cuad-loha-supply.pdf, rule: completeness.confidentiality, edits: [{ drop: "20. This final" }] }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.confidentiality,
    edits:
      [
        { drop: "5 Confidential Information.", to: "5.8 No Rep" },
        { drop: "6.4 On the" },
        { find: "(1) material confidentiality breach under Section 5, and/or (2) ", text: "" },
      ],
  }
- {
    file: en-commonpaper-psa.docx,
    rule: completeness.confidentiality,
    edits:
      [
        { drop: "Non-Use and Non", to: "Permitted Disclosures." },
        { drop: "Each Recipient will return" },
        { drop: "Each Recipient may retain" },
      ],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: completeness.confidentiality,
    edits:
      [
        { drop: "18. Confidentiality", to: "19. Required Disclosures." },
        { drop: "5.1. Use of" },
        { drop: "(b) After termination", to: "(c) Nonetheless" },
        { find: "18 (Confidentiality), 19 (Required Disclosures), ", text: "" },
        {
          paragraph: "“Uncapped Claims” means",
          text: "“Uncapped Claims” means indemnity claims and liabilities that no Law allows to be limited.",
        },
        { drop: "“Confidential Information” means" },
      ],
  }
- { file: zh-tech-development.md, rule: completeness.ip, edits: [{ drop: "第五条 知识产权", to: "案例宣传" }] }
- {
    file: zh-tech-development.md,
    rule: completeness.ip,
    edits:
      [
        { drop: "核心成果归属", to: "案例宣传" },
        { after: "第五条 知识产权", text: "本项目开发成果的权利归属，待验收后由双方另议。" },
      ],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.ip,
    edits:
      [
        { drop: "基础平台与组件", to: "案例宣传" },
        { paragraph: "核心成果归属", text: "因履行本合同产生的软件著作权及专利申请权归______方所有。" },
      ],
  }
- {
    file: zh-service.md,
    rule: completeness.ip,
    edits: [{ drop: "第七条 知识产权", to: "业务数据的知识产权" }, { drop: "所有业务数据" }],
  }
- {
    file: zh-service.md,
    rule: completeness.ip,
    edits:
      [
        { drop: "SaaS 服务的所有权", to: "业务数据的知识产权" },
        { after: "第七条 知识产权", text: "【待补充】" },
        { drop: "所有业务数据" },
      ],
  }
- {
    file: zh-data-processing-GF-2025-2616.docx,
    rule: completeness.ip,
    edits:
      [
        { drop: "第十二条", to: "一方侵害知识产权" },
        { drop: "3.甲方享有结果" },
        { drop: "2.甲方享有前款" },
        { find: "以及产权归属于甲方的过程数据", text: "" },
      ],
  }
- {
    file: zh-data-processing-GF-2025-2616.txt,
    rule: completeness.ip,
    edits:
      [
        { drop: "第十二条", to: "一方侵害知识产权" },
        { drop: "3.甲方享有结果" },
        { drop: "2.甲方享有前款" },
        { find: "以及产权归属于甲方的过程数据", text: "" },
      ],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: completeness.ip,
    edits:
      [
        { drop: "15. Intellectual", to: "15.2. Feedback" },
        { find: "15 (Intellectual Property), ", text: "" },
        {
          paragraph: "11. Professional Services.",
          text: "11. Professional Services. Provider will carry out the Professional Services set out in each Statement of Work.",
        },
      ],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: completeness.ip,
    edits:
      [
        {
          paragraph: "15.1. Reserved",
          text: "15.1. Ownership. [Ownership and licence wording to follow from counsel.]",
        },
        { drop: "15.2. Feedback" },
        {
          paragraph: "11. Professional Services.",
          text: "11. Professional Services. Provider will carry out the Professional Services set out in each Statement of Work.",
        },
      ],
  }
- {
    file: en-commonpaper-psa.docx,
    rule: completeness.ip,
    edits:
      [
        { drop: "Time of Assignment", to: "Customer owns Deliverables upon" },
        { drop: "Intellectual Property", to: "Reservation of Rights." },
        { drop: "In addition to completed" },
        { paragraph: "The following sections will", text: "Sections 4 to 13 continue after this Agreement ends." },
        { find: " under Section 2 (Intellectual Property)", text: "" },
      ],
  }
- {
    file: zh-service.md,
    rule: completeness.signatures,
    edits: [{ drop: "甲方（青岛", to: "日期：______" }, { drop: "日期：______" }],
  }
- {
    file: zh-purchase.md,
    rule: completeness.signatures,
    edits:
      [
        { drop: "采购方（甲方）（", to: "日期：______" },
        { drop: "日期：______" },
        { after: "一式两份", text: "（以下无正文）" },
      ],
  }
- {
    file: zh-nda.md,
    rule: completeness.signatures,
    edits: [{ drop: "披露方（甲方）（", to: "日期：______" }, { drop: "日期：______" }],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.signatures,
    edits:
      [
        { drop: "委托方（甲方）（", to: "日期：______" },
        { drop: "日期：______" },
        { after: "一式肆份", text: "（签署页另附，待补）" },
      ],
  }
- {
    file: zh-data-processing-GF-2025-2616.docx,
    rule: completeness.signatures,
    edits: [{ drop: "（下接签署页）", to: "{{乙方签署年}}" }],
  }
- {
    file: zh-data-processing-GF-2025-2616.txt,
    rule: completeness.signatures,
    edits: [{ drop: "（下接签署页）", to: "法定代表人或授权代表" }, { drop: "法定代表人或授权代表", to: " 下载Word" }],
  }
- {
    file: zh-service.md,
    rule: completeness.signatures,
    edits: [{ drop: "乙方（与境出行）" }, { drop: "（签字）" }, { drop: "公司公章" }, { drop: "日期：______" }],
  }
- { file: en-cuad-loha-supply.pdf, rule: completeness.signatures, edits: [{ drop: "THE BUYER:", to: "SIGNATURE:" }] }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.signatures,
    edits: [{ drop: "(signature page", to: "Title: Title:" }],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.signatures,
    edits:
      [
        { drop: "(signature page", to: "Title: Title:" },
        { after: "21.4 This", text: "IN WITNESS WHEREOF, the Parties intend to be bound by the terms above." },
      ],
  }
- { file: zh-service.md, rule: completeness.amount-words, edits: [{ find: "（壹拾贰万元整）", text: "" }] }
- {
    file: zh-service.md,
    rule: completeness.amount-words,
    edits: [{ paragraph: "总服务费", text: "乙方应付服务费共计12万元（含税）。" }],
  }
- { file: zh-service.md, rule: completeness.amount-words, edits: [{ find: "壹拾贰万元整", text: "大写：__________" }] }
- {
    file: zh-tech-development.md,
    rule: completeness.amount-words,
    edits: [{ paragraph: "260,000", text: "本项目开发经费及报酬总额为￥260,000.00，已含增值税。" }],
  }
- {
    file: zh-tech-development.md,
    rule: completeness.amount-words,
    edits: [{ find: "贰拾陆万元整", text: "二十六万元整" }],
  }
- {
    file: zh-purchase.md,
    rule: completeness.amount-words,
    edits: [{ find: "（壹拾贰万壹仟伍佰元整）", text: "" }, { drop: "总价人民币" }],
  }
- {
    file: zh-purchase.md,
    rule: completeness.amount-words,
    edits:
      [
        { paragraph: "总价人民币", text: "以上货款合计 RMB 121,500（含税）。" },
        { find: "（壹拾贰万壹仟伍佰元整）", text: "" },
      ],
  }
- {
    file: zh-data-processing-GF-2025-2616.docx,
    rule: completeness.amount-words,
    edits:
      [
        { find: "{{费用方式编号}}", text: "1" },
        { find: "{{固定价格金额}}（大写：{{固定价格大写}}）", text: "人民币 86,000 元" },
      ],
  }
- {
    file: zh-data-provision-GF-2025-2615.docx,
    rule: completeness.amount-words,
    edits:
      [
        { find: "{{费用计算方式}}", text: "1" },
        { paragraph: "（1）固定价格", text: "（1）固定价格：标的数据的对价为35.8万元。" },
      ],
  }
- {
    file: zh-data-processing-GF-2025-2616.txt,
    rule: completeness.amount-words,
    edits:
      [
        { find: "以下第 种方式计算", text: "以下第1种方式计算" },
        { paragraph: "（1）固定价格", text: "（1）固定价格：处理费包干价 198000 元。" },
      ],
  }
- { file: zh-service.md, rule: completeness.amount-mismatch, edits: [{ find: "壹拾贰万元整", text: "壹拾万贰仟元整" }] }
- {
    file: zh-service.md,
    rule: completeness.amount-mismatch,
    edits: [{ find: "剩余 50%（60,000 元）", text: "剩余 40%（48,000 元）" }],
  }
- { file: zh-tech-development.md, rule: completeness.amount-mismatch, edits: [{ find: "104,000", text: "140,000" }] }
- {
    file: zh-tech-development.md,
    rule: completeness.amount-mismatch,
    edits: [{ paragraph: "260,000", text: "合同金额为人民币贰拾捌万元整（小写：¥26万元），含税。" }],
  }
- { file: zh-purchase.md, rule: completeness.amount-mismatch, edits: [{ find: "85,050", text: "80,550" }] }
- {
    file: zh-nda.md,
    rule: completeness.amount-mismatch,
    edits: [{ find: "人民币 50 万元", text: "人民币 50 万元，大写伍万元整" }],
  }
- {
    file: zh-data-provision-GF-2025-2615.docx,
    rule: completeness.amount-mismatch,
    edits:
      [
        { find: "{{费用计算方式}}", text: "1" },
        { find: "{{固定价格金额}}", text: "¥305,000.00" },
        { find: "{{固定价格大写}}", text: "人民币叁拾伍万元整" },
      ],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: completeness.amount-mismatch,
    edits: [{ find: "remaining 20%", text: "remaining 30%" }],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: completeness.amount-mismatch,
    edits:
      [
        {
          after: "1.6 Supplier",
          text: "1.6A The price for the first contract year is Four Hundred Fifty Thousand Dollars ($540,000).",
        },
      ],
  }
- {
    file: en-commonpaper-psa.docx,
    rule: completeness.amount-mismatch,
    edits:
      [
        {
          paragraph: "[Describe fees",
          text: "The fixed fee is $90,000, payable as $30,000 at kickoff, $30,000 on design approval and $20,000 on final acceptance.",
        },
      ],
  }
- {
    file: zh-purchase.md,
    rule: clarity.vague-term,
    edits: [{ paragraph: "交货时间", text: "交货时间：乙方收到预付款后尽快安排发货" }],
  }
- { file: zh-tech-development.md, rule: clarity.vague-term, edits: [{ find: "5 个月。", text: "5 个月左右。" }] }
- { file: zh-service.md, rule: clarity.vague-term, edits: [{ find: "存储空间：100 GB", text: "存储空间：约100 GB" }] }
- { file: zh-nda.md, rule: clarity.vague-term, edits: [{ find: "在 30 日内", text: "在合理期限内" }] }
- {
    file: zh-data-processing-GF-2025-2616.docx,
    rule: clarity.vague-term,
    edits: [{ after: "7.乙方应按照", text: "乙方应视项目进展适时向甲方移交阶段性成果。" }],
  }
- {
    file: zh-data-processing-GF-2025-2616.txt,
    rule: clarity.vague-term,
    edits: [{ paragraph: "1.数据验收期限", text: "1.甲方收到数据后大约两周完成验收。" }],
  }
- {
    file: en-commonpaper-mutual-nda.md,
    rule: clarity.vague-term,
    edits: [{ find: "promptly after", text: "as soon as possible after" }],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: clarity.vague-term,
    edits: [{ find: "within 60 days of request", text: "in due course" }],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: clarity.vague-term,
    edits: [{ find: "within 72 hours", text: "approximately three days" }],
  }
- {
    file: en-commonpaper-psa.docx,
    rule: clarity.vague-term,
    edits:
      [
        {
          after: "Cooperation.",
          text: "Status Reports. Provider will send Customer a written progress report as soon as practicable after each milestone.",
        },
      ],
  }
- {
    file: zh-service.md,
    rule: clarity.dispute-forum,
    edits: [{ paragraph: "应友好协商", text: "凡因本合同产生的争议，由双方友好协商解决。" }],
  }
- {
    file: zh-purchase.md,
    rule: clarity.dispute-forum,
    edits:
      [
        {
          paragraph: "应友好协商",
          text: "履约中如有分歧，甲乙双方本着互谅互让的精神商量处理；商量不成的，报双方总经理再行磋商。",
        },
      ],
  }
- {
    file: zh-tech-development.md,
    rule: clarity.dispute-forum,
    edits: [{ paragraph: "应友好协商", text: "发生纠纷时双方应先行协商解决，协商不成的，依法处理。" }],
  }
- {
    file: zh-nda.md,
    rule: clarity.dispute-forum,
    edits: [{ paragraph: "应友好协商", text: "与本协议有关的一切纠纷，双方协商解决，必要时可请第三方居中调解。" }],
  }
- {
    file: zh-data-provision-GF-2025-2615.docx,
    rule: clarity.dispute-forum,
    edits: [{ drop: "若协商或调解不成", to: "{{仲裁委员会}}" }],
  }
- {
    file: zh-data-processing-GF-2025-2616.txt,
    rule: clarity.dispute-forum,
    edits:
      [
        { drop: "向 人民法院", to: "向 仲裁委员会" },
        { paragraph: "若协商或调解不成", text: "2.仍无法达成一致的，双方另行商定解决途径。" },
      ],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: clarity.dispute-forum,
    edits:
      [
        {
          paragraph: "19. ARBITRATION",
          text: "19. DISPUTES: Any disagreement under this Contract is to be settled amicably by negotiation between the Buyer and the Seller.",
        },
      ],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: clarity.dispute-forum,
    edits:
      [
        {
          paragraph: "12.2 The Parties",
          text: "12.2 The Parties will resolve any controversy through good-faith discussions, escalating to their chief executives if it remains open after thirty days.",
        },
      ],
  }
- {
    file: en-commonpaper-mutual-nda.md,
    rule: clarity.dispute-forum,
    edits:
      [
        {
          paragraph: "Governing Law and Jur",
          text: "Governing Law and Disputes. Delaware law applies to this MNDA. The parties will work out any dispute by friendly consultation.",
        },
      ],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: clarity.dispute-forum,
    edits:
      [
        {
          paragraph: "22.2. Governing",
          text: "22.2. Governing Law and Disputes. This Agreement is subject to the Governing Law. Claims between Customer and Provider will be settled by negotiation.",
        },
        { find: "Governing Law, Courts or", text: "Governing Law or" },
      ],
  }
- { file: zh-purchase.md, rule: fairness.one-sided-penalty, edits: [{ drop: "甲方逾期付款" }] }
- {
    file: zh-tech-development.md,
    rule: fairness.one-sided-penalty,
    edits: [{ drop: "乙方逾期交付" }, { drop: "重大缺陷" }],
  }
- {
    file: zh-tech-development.md,
    rule: fairness.one-sided-penalty,
    edits: [{ paragraph: "甲方逾期付款", text: "甲方迟延付款的，无需支付违约金或利息，乙方亦不得停工。" }],
  }
- {
    file: zh-purchase.md,
    rule: fairness.one-sided-penalty,
    edits:
      [
        { paragraph: "乙方逾期交货", text: "乙方迟延交货，每日按合同总价的千分之五计付违约金，以合同总价的20%为限" },
        { paragraph: "甲方逾期付款", text: "甲方迟延付款，每日按欠款的万分之一计付违约金，以合同总价的1%为限" },
      ],
  }
- {
    file: zh-data-processing-GF-2025-2616.docx,
    rule: fairness.one-sided-penalty,
    edits:
      [
        {
          after: "3.泄露、不正当",
          text: "乙方有任何违约行为的，须向甲方支付费用总额15%的违约金；甲方违约的，不承担违约金。",
        },
      ],
  }
- {
    file: zh-data-provision-GF-2025-2615.docx,
    rule: fairness.one-sided-penalty,
    edits:
      [{ paragraph: "{{违约处理}}", text: "4. 甲方如违反本合同任一约定，应按合同总价的百分之十向乙方偿付违约金。" }],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: fairness.one-sided-penalty,
    edits:
      [
        {
          after: "2.5 Subject",
          text: "2.5A For each late shipment Supplier shall pay PNC liquidated damages of 10% of the order value. PNC owes no penalty or interest for any default of its own.",
        },
      ],
  }
- {
    file: en-commonpaper-psa.docx,
    rule: fairness.one-sided-penalty,
    edits:
      [
        {
          after: "Payment Dispute.",
          text: "Delay Charges. If Provider misses a milestone, it will forfeit 2% of the Fees for each week of delay, up to 10% of the Fees.",
        },
      ],
  }
- {
    file: en-commonpaper-mutual-nda.md,
    rule: fairness.one-sided-penalty,
    edits:
      [
        {
          after: "Equitable Relief.",
          text: "Liquidated Damages. The party named first on the Cover Page must pay the other $50,000 for each breach of this MNDA. No such sum is payable by the party named second.",
        },
      ],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: fairness.one-sided-penalty,
    edits:
      [
        {
          after: "12.3. Payment Disputes",
          text: "12.4. Breach Fee. Any breach by Customer entitles Provider to a penalty equal to 15% of the annual fees. Provider is never liable for a penalty, service credit or similar charge.",
        },
      ],
  }
- {
    file: zh-purchase.md,
    rule: fairness.payment,
    edits:
      [{ find: "30%（36,450 元）", text: "90%（109,350 元）" }, { find: "70%（85,050 元）", text: "10%（12,150 元）" }],
  }
- {
    file: zh-purchase.md,
    rule: fairness.payment,
    edits: [{ find: "验收通过后 7 个工作日内", text: "验收通过后 180 天内" }],
  }
- {
    file: zh-service.md,
    rule: fairness.payment,
    edits:
      [
        { drop: "服务上线满" },
        { paragraph: "7 个工作日内支付", text: "乙方须在签约当日一次性付清全部服务费，款到后甲方方予开通服务" },
      ],
  }
- {
    file: zh-tech-development.md,
    rule: fairness.payment,
    edits:
      [
        { drop: "支付节点", to: "13,000" },
        { after: "260,000", text: "甲方于项目整体验收合格满六个月后支付全部合同价款。" },
      ],
  }
- {
    file: zh-tech-development.md,
    rule: fairness.payment,
    edits:
      [
        { drop: "支付节点", to: "13,000" },
        { after: "260,000", text: "项目启动前，甲方先付合同总价的八成；其余两成于验收合格后十日内结清。" },
      ],
  }
- {
    file: zh-data-provision-GF-2025-2615.docx,
    rule: fairness.payment,
    edits:
      [
        { find: "{{支付方式编号}}", text: "2" },
        { paragraph: "{{一次性工作日}}", text: "验收合格并收到发票后一百二十日内，甲方一次结清全部费用。" },
      ],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: fairness.payment,
    edits: [{ find: "within 30 days after the invoice", text: "within 120 days after the invoice" }],
  }
- { file: en-commonpaper-psa.docx, rule: fairness.payment, edits: [{ paragraph: "{payment_terms}", text: "Net 150" }] }
- {
    file: en-cuad-loha-supply.pdf,
    rule: fairness.payment,
    edits:
      [
        { drop: "Under the Letter of Credit:", to: "The trustee of" },
        {
          paragraph: "11. PAYMENT",
          text: "11. PAYMENT: The Buyer shall wire the entire contract value upon signing, before any goods are shipped.",
        },
      ],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: fairness.payment,
    edits:
      [
        {
          after: "1.6 Supplier",
          text: "1.6A PNC shall prepay eighty-five percent (85%) of each Purchase Order when placing it, with the balance due thirty days after delivery.",
        },
      ],
  }
- {
    file: zh-tech-development.md,
    rule: fairness.ip,
    edits:
      [
        {
          paragraph: "基础平台与组件",
          text: "乙方在本合同签订前已有的平台、组件及其全部知识产权，自签约之日起无偿转归甲方，乙方不得再行使用。",
        },
      ],
  }
- {
    file: zh-tech-development.md,
    rule: fairness.ip,
    edits:
      [
        {
          paragraph: "核心成果归属",
          text: "本项目全部成果的知识产权均由乙方独享，甲方即使付清价款也无权使用、复制或修改。",
        },
        { drop: "二次开发：" },
        { drop: "基础平台与组件" },
      ],
  }
- {
    file: zh-service.md,
    rule: fairness.ip,
    edits:
      [
        {
          paragraph: "业务数据的知识产权",
          text: "乙方上传的数据、文档及其知识产权一律归甲方所有，甲方可任意使用或转让，无须付费。",
        },
        { drop: "所有业务数据" },
        { drop: "仅作为数据处理者" },
      ],
  }
- {
    file: zh-data-processing-GF-2025-2616.docx,
    rule: fairness.ip,
    edits:
      [
        {
          after: "一方侵害知识产权",
          text: "3.合同期间乙方取得的一切专利、著作权和技术秘密，不论是否与本项目有关，均无偿归甲方所有。",
        },
      ],
  }
- {
    file: zh-data-processing-GF-2025-2616.txt,
    rule: fairness.ip,
    edits:
      [
        {
          after: "一方侵害知识产权",
          text: "3.乙方为处理数据而使用的自有算法、模型和工具，其权利一经使用即永久让与甲方，甲方不另付对价。",
        },
      ],
  }
- {
    file: zh-purchase.md,
    rule: fairness.ip,
    edits: [{ after: "不侵犯任何第三方", text: "乙方名下原有的商标、专利及软件著作权随设备一并无偿转让给甲方。" }],
  }
- {
    file: en-commonpaper-psa.docx,
    rule: fairness.ip,
    edits:
      [
        {
          paragraph: "Pre-Existing Materials.  To",
          text: "Pre-Existing Materials. Provider irrevocably assigns to Customer, for no additional payment, all of its Pre-Existing Materials, whether or not used in the Deliverables, and keeps no right to use them.",
        },
      ],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: fairness.ip,
    edits:
      [
        {
          paragraph: "15.1. Reserved",
          text: "15.1. Ownership. Provider owns the Cloud Service. Customer Data and Customer Materials, with all intellectual property in them, become the sole property of Provider on upload, without compensation.",
        },
      ],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: fairness.ip,
    edits:
      [
        {
          paragraph: "4 Intellectual Property.",
          text: "4 Intellectual Property. Every patent, formula and item of know-how held by Supplier, including those it had before this Agreement or develops independently, shall vest in PNC free of charge.",
        },
      ],
  }
- {
    file: en-commonpaper-mutual-nda.md,
    rule: fairness.ip,
    edits:
      [
        {
          paragraph: "Proprietary Rights.",
          text: "Proprietary Rights. Anything the Receiving Party invents during the MNDA Term, even if unrelated to the Purpose and made without Confidential Information, belongs exclusively to the Disclosing Party, with no payment due.",
        },
      ],
  }
- {
    file: zh-service.md,
    rule: compliance.penalty-cap,
    edits: [{ after: "应承担违约责任", text: "任何一方擅自解约的，应向对方支付相当于总服务费百分之三十五的违约金。" }],
  }
- {
    file: zh-tech-development.md,
    rule: compliance.penalty-cap,
    edits: [{ after: "重大缺陷", text: "一方根本违约的，须另向守约方偿付违约金人民币壹拾万元整。" }],
  }
- {
    file: zh-purchase.md,
    rule: compliance.penalty-cap,
    edits: [{ after: "甲方逾期付款", text: "任何一方中途毁约，按合同总价的一半赔付违约金。" }],
  }
- {
    file: zh-data-processing-GF-2025-2616.docx,
    rule: compliance.penalty-cap,
    edits:
      [
        {
          after: "3.泄露、不正当",
          text: "任何一方迟延履行的，每迟延一天，按费用总额的3‰向对方支付违约金，直至履行完毕。",
        },
      ],
  }
- {
    file: zh-data-processing-GF-2025-2616.txt,
    rule: compliance.penalty-cap,
    edits: [{ paragraph: "4.违约方无法继续", text: "4.违约方不能继续履约的，应按费用总额的两倍支付违约金。" }],
  }
- {
    file: zh-data-provision-GF-2025-2615.docx,
    rule: compliance.penalty-cap,
    edits: [{ after: "3. 泄露、不正当", text: "任一方逾期履行的，按日万分之八计收违约金，累计不超过合同总额的40%。" }],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: compliance.penalty-cap,
    edits:
      [
        {
          after: "2.5 Subject",
          text: "2.5A A Party that cancels an accepted Purchase Order shall pay the other liquidated damages of forty percent (40%) of its price.",
        },
      ],
  }
- {
    file: en-commonpaper-psa.docx,
    rule: compliance.penalty-cap,
    edits:
      [
        {
          after: "Payment Dispute.",
          text: "Delay. A party that is late in performing will pay the other 0.5% of the total Fees for every day the delay continues. The caps in Section 8 do not apply to these amounts.",
        },
      ],
  }
- {
    file: en-cuad-loha-supply.pdf,
    rule: compliance.penalty-cap,
    edits: [{ find: "shall not exceed 5%", text: "shall not exceed 25%" }],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: compliance.penalty-cap,
    edits:
      [
        {
          after: "14.3. Termination",
          text: "Early Exit. Whichever party ends a Subscription Term early without cause must pay the other, as a penalty, one half of the total fees under the Order.",
        },
      ],
  }
- {
    file: zh-service.md,
    rule: compliance.confidentiality-term,
    edits: [{ find: "合同终止后 3 年", text: "合同终止后 6 个月" }],
  }
- {
    file: zh-tech-development.md,
    rule: compliance.confidentiality-term,
    edits:
      [{ paragraph: "承担保密义务", text: "双方应对所知悉的对方商业秘密予以保密，该义务仅在本合同有效期内有效。" }],
  }
- {
    file: zh-purchase.md,
    rule: compliance.confidentiality-term,
    edits: [{ find: "期限至合同终止后 2 年", text: "合同履行完毕满一年后该义务自动解除" }],
  }
- {
    file: zh-nda.md,
    rule: compliance.confidentiality-term,
    edits:
      [
        { paragraph: "保密义务期限", text: "保密义务期限：与本协议同时届满，此后接收方不再受其约束" },
        { drop: "法律要求保留的副本" },
      ],
  }
- {
    file: zh-data-processing-GF-2025-2616.docx,
    rule: compliance.confidentiality-term,
    edits: [{ find: "直至相关信息经合法渠道成为公开信息", text: "保密期至本合同终止后十八个月止" }],
  }
- {
    file: zh-data-provision-GF-2025-2615.docx,
    rule: compliance.confidentiality-term,
    edits: [{ find: "直至相关信息经合法渠道成为公开信息", text: "上述义务自签约之日起算，为期壹年" }],
  }
- {
    file: en-commonpaper-mutual-nda.md,
    rule: compliance.confidentiality-term,
    edits:
      [
        {
          paragraph: "Term and Termination.",
          text: "Term and Termination. This MNDA runs for the MNDA Term unless either party ends it by written notice. All duties of confidence lapse twelve (12) months after it ends.",
        },
        {
          find: ", but the terms of this MNDA will continue to apply to the retained Confidential Information",
          text: "",
        },
      ],
  }
- {
    file: en-cuad-bellring-supply.txt,
    rule: compliance.confidentiality-term,
    edits:
      [
        {
          after: "5.8 No Rep",
          text: "5.9 Duration. The obligations in this Section 5 cease on the first anniversary of the termination or expiry of this Agreement.",
        },
      ],
  }
- {
    file: en-bonterms-cloud-terms.pdf,
    rule: compliance.confidentiality-term,
    edits:
      [
        { find: "18 (Confidentiality), 19", text: "19" },
        { find: ", Section 18 (Confidentiality) and", text: " and" },
        {
          after: "18.4. Remedies",
          text: "18.5. Duration. Each party’s confidentiality obligations end when this Agreement ends.",
        },
      ],
  }
- {
    file: en-commonpaper-psa.docx,
    rule: compliance.confidentiality-term,
    edits:
      [
        { find: "Section 11 (Confidentiality), Section 12", text: "Section 12" },
        { drop: "Each Recipient may retain" },
        {
          after: "Permitted Disclosures.",
          text: "Period. Recipient must keep Confidential Information secret during the term and for 180 days afterwards, and no longer.",
        },
      ],
  }
