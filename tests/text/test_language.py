import pytest

from recorpus.text.language import language

TEXTS = {
    "en": "The committee met on Tuesday and agreed to publish the report before the summer.",
    "de": "Der Ausschuss hat am Dienstag beschlossen, den Bericht vor dem Sommer zu zeigen.",
    "fr": "Le comité s'est réuni mardi et a décidé de publier le rapport avant l'été.",
    "he": "הוועדה התכנסה ביום שלישי והחליטה לפרסם את הדוח לפני הקיץ.",
    "ja": "委員会は火曜日に開かれ、夏までに報告書を公表することで合意した。",
    "zh": "委員會於星期二開會，並同意在夏天之前發表這份報告。",
}


@pytest.mark.parametrize("code", TEXTS)
def test_a_language_has_its_current_two_letter_code(code):
    assert language(TEXTS[code]) == code


@pytest.mark.parametrize("text", ["", "ok", "12 345\t678", "ᚠᚢᚦᚨᚱᚲ"])
def test_too_little_to_go_on_is_undetermined(text):
    assert language(text) == "und"


def test_control_codes_and_noncharacters_do_no_harm():
    assert language("\0\x1b\x7f\x85\ufdd0\uffff\U0010fffe <" + TEXTS["en"]) == "en"


def test_a_long_text_is_judged_by_more_than_its_opening():
    assert language(TEXTS["en"] * 60 + TEXTS["de"] * 600) == "de"
