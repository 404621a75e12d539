#include "schema/infer/name_hints.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "table/text.hpp"

namespace odx {
namespace {

// Each list has a space before and after every word.
constexpr std::string_view identifier_words =
    " id ids uid uuid guid identifier mrn ssn rowid rownames rownum pid ptid eid seqn usubjid npi "
    "csn accession barcode zip zipcode postcode phone telephone email ";
constexpr std::string_view subject_words =
    " patient pat pt subject subj participant person member record rec case encounter enc visit "
    "admission hadm stay episode row chart account sample specimen study claim order serial nhs "
    "hospital hosp medical registration respondent user ";
constexpr std::string_view patient_words =
    " patient pat pt subject subj participant person member respondent user ";
constexpr std::string_view homonym_words =
    " pt pat rec enc stay visit episode admission hospital hosp sample order claim case index no "
    "number num ";
constexpr std::string_view code_words =
    " code codes icd icdo drg msdrg aprdrg hrg cpt hcpcs loinc snomed snomedct sctid ndc rxnorm "
    "rxcui atc opcs ccs meddra ";
constexpr std::string_view kind_words =
    " item concept test analyte diagnosis diag dx procedure proc site centre center clinic ward "
    "department dept specialty region county country occupation type category status ";
// These are kinds only before "id": alone they may be amounts.
constexpr std::string_view listed_words = " drug medication lab unit arm group class race source ";
constexpr std::string_view tally_words = " n num number nr no total year per ";
constexpr std::string_view number_words = " no nr num nbr number code key ref ";
constexpr std::string_view serial_words =
    " index idx seq sequence counter obs unnamed rn sno no nr num number key ";
constexpr std::string_view person_words =
    " first last given family middle maiden full sur fore nick f l patient pt subject participant "
    "person doctor physician nurse provider mother father ";
constexpr std::string_view name_words =
    " name names initials doctor physician surgeon nurse clinician ";
constexpr std::string_view remark_words =
    " note notes comment comments remark remarks narrative text freetext description address ";
constexpr std::string_view date_words =
    " date dates dt dob dod dttm datetime timestamp birthday datum fecha ";
constexpr std::string_view not_date_words = " update candidate validate sedate mandate exudate ";
constexpr std::string_view event_words =
    " at on when day time admitted admit admission discharged discharge seen visit born collected "
    "drawn sampled taken measured recorded created updated enrolled diagnosed onset start end ";
constexpr std::string_view span_words = " age days weeks months years hours since until los ";
constexpr std::string_view measurement_words =
    " age weight wt height ht bmi bp sbp dbp systolic diastolic pressure pulse hr rate temp "
    "temperature glucose chol cholesterol sodium platelets plt wbc count score dose level cost "
    "charge charges income amount volume duration length los kg cm mg ml mmhg ";

bool has_word(std::string_view list, std::string_view word) {
  if (word.empty()) return false;
  for (size_t at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
    if (list[at - 1] == ' ' && list[at + word.size()] == ' ') return true;
  }
  return false;
}

// The runs of letters in lower case; "PatientID2" gives "patient" and "id".
std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words;
  char before = ' ';
  const auto is_part = [](char c) { return is_letter(c) || !is_ascii(c); };
  for (const char c : name) {
    if (is_part(c)) {
      if (!is_part(before) || (is_lower(before) && is_upper(c))) words.emplace_back();
      words.back() += lower(c);
    } else if (c == '#') {
      words.emplace_back("no");
    }
    before = c;
  }
  return words;
}

// Parts words that were run together, as in "patientid", "lastname" and "admitdate".
void split_last_word(std::vector<std::string>& words) {
  const std::string last = words.back();
  const auto split = [&](std::string_view end, const auto& suits) {
    std::string_view start = last;
    if (words.back() != last || !drop_end(start, end) || start.empty() || !suits(start)) return;
    words.back() = start;
    words.emplace_back(end);
  };
  for (const std::string_view end : {"id", "no", "nr", "num", "number"}) {
    split(end, [](std::string_view start) { return has_word(subject_words, start); });
  }
  for (const std::string_view end : {"id", "code"}) {
    split(end, [](std::string_view start) {
      return has_word(kind_words, start) || has_word(listed_words, start) ||
             has_word(code_words, start);
    });
  }
  split("name", [](std::string_view start) { return has_word(person_words, start); });
  split("date", [&](std::string_view) { return !has_word(not_date_words, last); });
  split("time", [](std::string_view) { return true; });
}

}  // namespace

NameHints name_hints(std::string_view heading) {
  NameHints hints;
  std::vector<std::string> words = words_of_name(heading);
  hints.serial = words.empty() || heading == "X" || heading == "X.1" || heading == "row.names";
  if (words.empty()) return hints;
  split_last_word(words);
  const auto any_in = [&](std::string_view list) {
    return any_of(words, [list](const std::string& word) { return has_word(list, word); });
  };
  const std::string& last = words.back();
  const std::string& before_last = words[words.size() - std::min<size_t>(2, words.size())];
  const bool is_alone = words.size() == 1;
  const bool is_numbered = !is_alone && has_word(number_words, last);

  hints.measurement = any_in(measurement_words);
  hints.identifier = has_word(identifier_words, last) || (words[0] == "id" && !hints.measurement) ||
                     (is_numbered && has_word(identifier_words, before_last));
  hints.subject = (is_alone || is_numbered) && has_word(subject_words, before_last);
  if (is_alone) {
    hints.homonym = has_word(homonym_words, last);
  } else {
    hints.homonym = !hints.subject && has_word(" number num ", last);
  }
  hints.patient = hints.subject && has_word(patient_words, before_last);
  hints.serial = hints.serial || (has_word(serial_words, last) && (is_alone || is_numbered));
  for (size_t i = 1; i < words.size(); ++i) {
    hints.person = hints.person ||
                   (has_word(" name names ", words[i]) && has_word(person_words, words[i - 1])) ||
                   (has_word(" name names ", words[i - 1]) && has_word(person_words, words[i]));
  }
  hints.name = is_alone && has_word(name_words, last);
  hints.remarks = has_word(remark_words, last);
  const bool is_span = any_in(span_words);
  hints.date = any_in(date_words) && !is_span;
  hints.event = has_word(event_words, last) && !is_span && !hints.measurement;

  // The id of a kind of thing, as in "itemid" and "site_id", is a code.
  const bool is_id_of_kind =
      last == "id" && (has_word(kind_words, before_last) || has_word(listed_words, before_last) ||
                       has_word(code_words, before_last));
  hints.identifier = hints.identifier && !is_id_of_kind;
  const bool is_amount = hints.measurement || is_span || any_in(tally_words);
  const bool is_coded =
      has_word(code_words, last) || (has_word(code_words, before_last) &&
                                     (has_word(kind_words, last) || has_word(" cm pcs ", last)));
  hints.code = !hints.identifier && !hints.subject &&
               (is_id_of_kind || (is_coded && (!is_amount || last == "code" || last == "cm")));
  hints.kind = has_word(kind_words, last) && !is_amount;
  return hints;
}

}  // namespace odx
