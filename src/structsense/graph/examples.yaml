# Shown only to a small model, in place of those of the `relations` schema.
examples:
  - text: Tove Lindqvist (born 3 May 1948) is a Swedish architect. She designed the Harbour Library in Malmo.
    reply:
      relations:
        - {head: Tove Lindqvist, head_type: person, relation: born on, tail: 3 May 1948, tail_type: date}
        - {head: Tove Lindqvist, head_type: person, relation: designed, tail: Harbour Library, tail_type: building}
  - text: The dose was doubled in May. Metformin, which activates AMPK, is the first choice for type 2 diabetes.
    reply:
      relations:
        - {head: Metformin, head_type: drug, relation: activates, tail: AMPK, tail_type: protein}
        - {head: Metformin, head_type: drug, relation: treats, tail: type 2 diabetes, tail_type: disease}
  - text: In these mice, Purkinje cells of the cerebellum expressed calbindin, as earlier work had suggested.
    reply:
      relations:
        - {head: Purkinje cells, head_type: cell type, relation: located in, tail: cerebellum, tail_type: anatomy}
        - {head: Purkinje cells, head_type: cell type, relation: expresses, tail: calbindin, tail_type: protein}
  - text: Salt Roads is a novel by Imre Dobos, published by Corvina Press. It was well received and is still in print.
    reply:
      relations:
        - {head: Salt Roads, head_type: book, relation: written by, tail: Imre Dobos, tail_type: person}
        - {head: Salt Roads, head_type: book, relation: published by, tail: Corvina Press, tail_type: organization}
