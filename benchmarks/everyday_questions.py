"""How often `compare` leaves an everyday question open, on public surveys with default options.

python -m benchmarks.everyday_questions
"""

import surveyml
from benchmarks.timing import SHARED, outcome, print_header, print_row

DESIGNS = {
    "surveys/ESS9GB.sav": {"weights": "pspwght", "strata": "stratum", "cluster": "psu"},
    "surveys/ESS9NO.dta": {"weights": "pspwght"},
    "surveys/afrobarometer_tun_r8.sav": {"weights": "withinwt_hh"},
    "codebooks/anes2012.sav": {"weights": "weight_full"},
    "codebooks/cep84.sav": {"weights": "PONDERADOR"},
    "codebooks/eseb2018.sav": {"weights": "peso"},
    "design/apistrat.csv": {"weights": "pw", "strata": "stype"},
    "design/pisa_nld.csv": {"weights": "W_FSTUWT", "cluster": "SCHOOLID"},
}
QUESTIONS = [
    ("surveys/ESS9GB.sav", "stflife", "agea gndr health hincfel sclmeet ppltrst eduyrs"),
    ("surveys/ESS9GB.sav", "trstprl", "agea gndr eduyrs stfeco polintr lrscale"),
    ("surveys/ESS9GB.sav", "imwbcnt", "agea gndr eduyrs lrscale ppltrst domicil"),
    ("surveys/ESS9GB.sav", "sgnptit", "agea gndr eduyrs polintr netusoft"),
    ("surveys/ESS9NO.dta", "happy", "agea gndr health sclmeet hinctnta ppltrst"),
    ("surveys/ESS9NO.dta", "stfdem", "agea gndr eduyrs stfeco trstprl lrscale"),
    ("surveys/ESS9NO.dta", "hinctnta", "agea gndr eduyrs health"),
    ("surveys/ESS10_NO_raw.csv", "stflife", "hinctnta health sclmeet gndr eduyrs"),
    ("surveys/ESS10_NO_raw.csv", "trstplc", "ppltrst trstlgl gndr eduyrs aesfdrk"),
    ("surveys/gss_teaching.sav", "educ", "age sex paeduc maeduc sibs"),
    ("surveys/gss_teaching.sav", "health", "age sex educ marital income"),
    ("surveys/gss_teaching.sav", "postlife", "age sex educ race marital"),
    ("surveys/afrobarometer_tun_r8.sav", "Q4B", "Q1 Q101 URBRUR Q97 Q7A Q7E"),
    ("surveys/afrobarometer_tun_r8.sav", "Q41A", "Q1 Q101 URBRUR Q97 Q4A Q51A"),
    (
        "surveys/c19prc_vaccine_ireland.sav",
        "Voted_Binary",
        "Age_Years Sex Education Income_2019 Area_Residence",
    ),
    ("surveys/bfi.csv", "N1", "age gender education A2 C4 E2"),
    ("surveys/bfi.csv", "gender", "age A2 A3 N2 N5 O1 C2"),
    ("codebooks/allbus2018.sav", "hs01", "age sex educ hhinc dh01"),
    ("codebooks/anes2012.sav", "ft_dem", "pid_x libcpre_self dem_age_r_x dem_edugroup_x"),
    ("design/pisa_nld.csv", "PV1MATH", "ESCS ANXMAT ST03Q01 IMMIG"),
    ("design/nhanes2.dta", "bpsystol", "age sex race bmi"),
    ("classic/german_credit.csv", "class", "checking duration history amount savings age"),
    ("classic/SAheart.csv", "chd", "tobacco ldl famhist typea age sbp"),
    ("classic/lowbwt.csv", "bwt", "age lwt race smoke ht ui"),
]
LATER_QUESTIONS = [
    ("surveys/ESS9GB.sav", "ppltrst", "agea gndr eduyrs hincfel aesfdrk domicil"),
    ("surveys/ESS9GB.sav", "rlgdgr", "agea gndr eduyrs brncntr lrscale"),
    ("surveys/ESS9NO.dta", "imueclt", "agea gndr eduyrs lrscale ppltrst"),
    ("surveys/ESS10_NO_raw.csv", "lrscale", "gndr eduyrs hinctnta rlgdgr gincdif"),
    ("surveys/gss_teaching.sav", "life", "age sex educ marital health"),
    ("surveys/bfi.csv", "E3", "age gender A3 A5 O1 O3"),
    ("codebooks/allbus2018.sav", "pt14", "age sex educ ep06 pt10"),
    ("codebooks/allbus2018.sav", "inc", "age sex educ dw15 isei08"),
    ("codebooks/anes2012.sav", "ftgr_cons", "pid_x libcpre_self dem_age_r_x dem_edugroup_x dem_marital"),
    ("codebooks/cep84.sav", "SV3_6", "DS_P1 DS_P2_EXACTA DS_P3 SV3_5 DS_P10"),
    ("codebooks/cep84.sav", "DS_P21", "DS_P1 DS_P2_EXACTA DS_P3 DS_P16"),
    ("codebooks/eseb2018.sav", "Q10A", "D1A_ID D2_SEXO D3_ESCOLA Q1"),
    ("codebooks/cgss2017.sav", "income", "birth sex edu fatheredu"),
    ("design/pisa_nld.csv", "ANXMAT", "ESCS PV1MATH ST03Q01 IMMIG"),
    ("design/apistrat.csv", "api00", "ell meals mobility"),
    ("papers/nhis_response.csv", "smokernow", "age sex educ3 incgrp4 region"),
]
"""Written before any was run, and not used in choosing the interval's constants."""


def answer(file, y, x):
    """Prints a question's row. Returns whether it stayed open, and blending's share of the fitting time."""
    options = {"importance": "none", "accept_guesses": True, **DESIGNS.get(file, {})}
    results = surveyml.compare(SHARED / file, y, x.split(), **options)
    found, seconds = results.summary, results.tables["timing"].set_index("model").all_folds_seconds
    figures = (f"{found['rows']:,}", f"{found['gain']:.3f}", f"{found['low']:.3f} to {found['high']:.3f}")
    print_row(file.partition("/")[2], y, *figures, found["verdict"], found["cause"] or "")
    return found["verdict"] == "inconclusive", seconds["stack"] / seconds.sum()


def main():
    print_header("File", "Outcome", "Rows", "Gain", "Interval", "Verdict", "Cause")
    is_open, blending = zip(*(answer(*each) for each in QUESTIONS + LATER_QUESTIONS), strict=True)
    later, is_met = sum(is_open[len(QUESTIONS) :]), 5 * sum(is_open) <= len(is_open)
    print(f"\nInconclusive: {sum(is_open)} of {len(is_open)}. At most a fifth: {outcome(is_met)}")
    print(f"Of the later questions alone: {later} of {len(LATER_QUESTIONS)}.")
    print(f"Blending took at most {max(blending):.1%} of the time spent fitting.")


if __name__ == "__main__":
    main()
