goals:
  halving:
    rewards:
      steps per unit: steps / input.from
      reached one: output.at == 1
    objectives:
      finish within 5 steps: { target: 99.9%, steps: 5 }
      reach one: { target: 50%, reward: reached one, time: 30s }
