"""Reading the formula of an ion or a simple salt as its name: Ca2+ is calcium(2+), KCl potassium chloride."""

import re

_CATIONS = (
    "H hydrogen, Li lithium, Be beryllium, Na sodium, Mg magnesium, Al aluminium, K potassium, Ca calcium, "
    "Cr chromium, Mn manganese, Fe iron, Co cobalt, Ni nickel, Cu copper, Zn zinc, Rb rubidium, "
    "Sr strontium, Ag silver, Cd cadmium, Sn tin, Cs caesium, Ba barium, La lanthanum, Gd gadolinium, "
    "Pt platinum, Au gold, Hg mercury, Pb lead, NH4 ammonium"
)
_ANIONS = (
    "F fluoride, Cl chloride, Br bromide, I iodide, O oxide, S sulfide, OH hydroxide, CN cyanide, N3 azide, "
    "NO2 nitrite, NO3 nitrate, SO3 sulfite, SO4 sulfate, CO3 carbonate, HCO3 hydrogencarbonate, "
    "PO4 phosphate, HPO4 hydrogenphosphate, H2PO4 dihydrogenphosphate, ClO4 perchlorate, OAc acetate"
)
_NONMETALS = "C carbon, N nitrogen, O oxygen, F fluorine, Si silicon, P phosphorus, S sulfur, I iodine"
_CATION, _ANION, _NONMETAL = (
    dict(entry.split() for entry in table.split(", ")) for table in (_CATIONS, _ANIONS, _NONMETALS)
)
_ELEMENT = _CATION | _NONMETAL
_COUNTS = {"": "", "2": "di", "3": "tri", "4": "tetra"}
_ION = re.compile(r"(\w+?)\(?(\d?)([+−-])\)?")
_ISOTOPE = re.compile(r"\[?(\d{1,3})([A-Z][a-z]?)\]?")
_SALT = re.compile(rf"({'|'.join(_ELEMENT)})([234]?)\(?({'|'.join(_ANION)})\)?([234]?)")


def spell_formulas(text: str) -> str:
    """Write out each word that is a formula, and leave the rest."""
    return " ".join(_spell(word) or word for word in text.split())


def _spell(word: str) -> str | None:
    if word[-1] in "−-" and word[:-1] in _ANION:
        return _ANION[word[:-1]]
    if word[-1] == "+" and word[:-1] in _CATION:
        return f"{_CATION[word[:-1]]}(1+)"
    if (ion := _ION.fullmatch(word)) and ion[2]:
        if ion[3] == "+":
            return f"{_CATION[ion[1]]}({ion[2]}+)" if ion[1] in _CATION else None
        return _ANION.get(ion[1])
    if (isotope := _ISOTOPE.fullmatch(word)) and isotope[2] in _ELEMENT:
        return f"{_ELEMENT[isotope[2]]}-{isotope[1]}"
    # Capitals alone are far more often an abbreviation: CF, HF, CS.
    if (salt := _SALT.fullmatch(word)) and not (word.isalpha() and word.isupper()):
        return f"{_COUNTS[salt[2]]}{_ELEMENT[salt[1]]} {_COUNTS[salt[4]]}{_ANION[salt[3]]}"
    symbol, hyphen, rest = word.partition("-")
    return f"{_CATION[symbol]}{hyphen}{rest}" if len(symbol) == 2 and symbol in _CATION else None
