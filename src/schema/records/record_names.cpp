#include "schema/records/record_names.hpp"

#include <string>
#include <vector>

#include "table/text.hpp"

namespace odx {
namespace {

// A heading's letters in lower case. Its words are found by the lists, each of which is parted by
// spaces, since exports run words together as often as not: "valuenum", "labResultOffset".
class Letters {
 public:
  explicit Letters(std::string_view heading) {
    for (const char c : heading) {
      if (is_letter(c) || !is_ascii(c)) text_ += lower(c);
    }
  }

  // Whether they are a run of `keys` and `fillers`, with at least one key.
  bool spell(std::string_view keys, std::string_view fillers = "") const {
    constexpr size_t longest = 48;
    if (text_.size() > longest) return false;
    // The ends of the runs so far, a bit each.
    uint64_t plain = 1;
    uint64_t keyed = 0;
    for (size_t at = 0; at < text_.size(); ++at) {
      if (((plain | keyed) >> at & 1U) == 0) continue;
      keyed |= ends(keys, at);
      ((keyed >> at & 1U) != 0 ? keyed : plain) |= ends(fillers, at);
    }
    return (keyed >> text_.size() & 1U) != 0;
  }

  // SDTM puts two letters for the domain before a variable's name.
  bool follow_domain(std::string_view names) const {
    return text_.size() > 2 && text_.size() <= 8 && (ends(names, 2) >> text_.size() & 1U) != 0;
  }

  bool hold(std::initializer_list<std::string_view> pieces) const {
    return any_of(pieces, [&](auto piece) { return text_.find(piece) != std::string::npos; });
  }

 private:
  uint64_t ends(std::string_view words, size_t at) const {
    uint64_t found = 0;
    const char first = text_[at];
    for (size_t start = words.find(first); start != std::string_view::npos;
         start = words.find(first, start + 1)) {
      if (start > 0 && words[start - 1] != ' ') continue;
      const std::string_view word = words.substr(start, words.find(' ', start) - start);
      if (text_.compare(at, word.size(), word) == 0) found |= uint64_t{1} << (at + word.size());
    }
    return found;
  }

  std::string text_;
};

PatientName patient_name(const Letters& name) {
  if (name.spell("usubjid")) return PatientName::unique_subject;
  if (name.spell("patient patienten paciente pat pt subject subj participant person member "
                 "respondent child infant baby individual client donor proband mrn pid ptid seqn "
                 "eid nhs uniquepid medicalrecord hospitalno hospitalnumber",
                 "id no nr num nbr number code key ref reference identifier uid uuid study unique "
                 "health system anon pseudo hash")) {
    return PatientName::patient;
  }
  if (name.spell("id")) return PatientName::bare;
  return name.spell("admission hadm stay encounter episode", "patient unit icu id")
             ? PatientName::other
             : PatientName::none;
}

TimeName time_name(const Letters& name) {
  if (name.hold({"birth", "dob", "brth", "store", "issued", "entered", "entry", "update", "creat",
                 "modif", "verif", "report", "revis", "print", "load"})) {
    return TimeName::clerical;
  }
  if (name.follow_domain("dtc") || name.spell("adt adtm") ||
      name.spell("chart effective measurement measured observation collect collected collection "
                 "drawn draw specimen sample sampled sampling taken visit",
                 "date time dt dttm at on lab")) {
    const bool is_dated = name.hold({"date", "time", "dt", "edat", "nat", "edon"});
    if (is_dated) return TimeName::collected;
  }
  if (name.spell("age", "at in of visit days day weeks months years yrs")) return TimeName::age;
  if (name.follow_domain("dy") ||
      name.spell("time day days ady week weeks month months year years hour hours minute minutes "
                 "offset timestamp",
                 "study visit follow up since from baseline admission of life in elapsed rel "
                 "relative lab result chart obs observation point no number")) {
    return TimeName::elapsed;
  }
  return name.spell("visit avisit avisitn visitdy wave cycle occasion period session round",
                    "no nr num number id code seq")
             ? TimeName::visit
             : TimeName::none;
}

TestName test_name(const Letters& name) {
  constexpr std::string_view fillers =
      "name names code cd id type label description desc display text coding key long short "
      "common source lab result sign signs";
  if (name.follow_domain("testcd test") ||
      name.spell("test analyte analyt parameter param variable measure metric component item loinc "
                 "assay vital vitals marker biomarker labname labcode concept examen analyse "
                 "measurementconcept observationconcept measurementsourcevalue measurementtype "
                 "measurementname observationtype observationname observationcode codecoding",
                 fillers)) {
    return name.spell("measurementtypeconceptid observationtypeconceptid") ? TestName::none
                                                                           : TestName::plain;
  }
  return name.spell(
             "name code type label description display key lab measurement observation "
             "question indicator",
             fillers)
             ? TestName::vague
             : TestName::none;
}

ResultName result_name(const Letters& name) {
  if (name.follow_domain("stresn") ||
      name.spell("aval valuenum valueasnumber valuequantityvalue resultnum nvalnum")) {
    return ResultName::standard;
  }
  if (name.follow_domain("orres stresc") || name.spell("avalc valuesourcevalue"))
    return ResultName::as_reported;
  return name.spell(
             "value values val result results reading measurement wert messwert ergebnis "
             "valeur resultat valor resultado waarde",
             "num numeric number text as lab test obs observed observation quantity ord std "
             "standard raw vital")
             ? ResultName::plain
             : ResultName::none;
}

}  // namespace

RecordName record_name(std::string_view heading) {
  const Letters name(heading);
  RecordName read{patient_name(name), time_name(name), test_name(name), result_name(name)};
  read.is_shared =
      read.patient == PatientName::none &&
      name.hold({"zip",       "post",  "phone",  "mail",       "npi",      "provider", "doctor",
                 "physician", "nurse", "clinic", "surgeon",    "operator", "staff",    "caregiver",
                 "cgid",      "hosp",  "site",   "cent",       "practi",   "location", "ward",
                 "room",      "bed",   "device", "instrument", "analy",    "machine",  "batch",
                 "lot",       "plate", "run",    "user",       "rater",    "facility"});
  read.is_unit = name.follow_domain("stresu orresu") ||
                 name.spell(
                     "unit units uom avalu einheit unite unidad eenheid labmeasurename "
                     "valuequantitycode",
                     "value result quantity lab test of measure measurement reference "
                     "concept source id cd code name system std standard");
  read.is_specimen = name.follow_domain("spec cat") ||
                     name.spell("specimen fluid sample material matrix", "type source name");
  read.is_bookkeeping =
      name.follow_domain("seq ornrlo ornrhi stnrlo stnrhi nrind blfl stat") ||
      name.spell(
          "flag abnormal abn interpretation range ref reference normal low high lower upper "
          "lln uln limit anrlo anrhi anrind status operator",
          "is lab result value lo hi min max ind concept id code text");
  return read;
}

}  // namespace odx
