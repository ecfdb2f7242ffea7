// SPDX-License-Identifier: GPL-2.0
// A host that claims to be a rail of another client.
#include <arpa/inet.h>
#include <endian.h>

#include <array>
#include <bit>
#include <cstring>
#include <iostream>

#include "client/scenario.h"

namespace nfsrdma::peer {
namespace {

constexpr size_t flags_offset = 12, key_offset = 24;
constexpr char flag_claim = 0x08, flag_key = 0x10, flag_proof = 0x20;

uint64_t load(const Bytes& bytes, size_t offset) {
    uint64_t value = 0;
    std::memcpy(&value, bytes.data() + offset, sizeof(value));
    return value;
}

// SipHash-2-4, as Aumasson and Bernstein define it.
uint64_t siphash(uint64_t key0, uint64_t key1, Bytes text) {
    std::array<uint64_t, 4> v{key0 ^ 0x736f6d6570736575, key1 ^ 0x646f72616e646f6d,
                              key0 ^ 0x6c7967656e657261, key1 ^ 0x7465646279746573};
    const auto mix = [&](unsigned rounds) {
        while (rounds-- > 0) {
            v[0] += v[1], v[2] += v[3];
            v[1] = std::rotl(v[1], 13) ^ v[0], v[3] = std::rotl(v[3], 16) ^ v[2];
            v[0] = std::rotl(v[0], 32);
            v[2] += v[1], v[0] += v[3];
            v[1] = std::rotl(v[1], 17) ^ v[2], v[3] = std::rotl(v[3], 21) ^ v[0];
            v[2] = std::rotl(v[2], 32);
        }
    };
    const auto length = static_cast<char>(text.size());
    text.resize(text.size() / 8 * 8 + 8);
    text.back() = length;
    for (size_t offset = 0; offset < text.size(); offset += 8) {
        const uint64_t word = le64toh(load(text, offset));
        v[3] ^= word;
        mix(2);
        v[0] ^= word;
    }
    v[2] ^= 0xff;
    mix(4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}

Bytes address_field(const std::string& text) {
    Bytes field(16, 0);
    expect(inet_pton(AF_INET, text.c_str(), field.data()) == 1, "'{}' is not IPv4", text);
    return field;
}

Bytes offer(char flags) {
    return PrivateData{4096, 4096}.encode() + "nfsr" + Bytes{flags, 0, 0, 0} + "imposter";
}

// Reads this host's address and the victim's from standard input.
std::string claim_another(Site& site) {
    std::string own, victim;
    std::cin >> own >> victim;
    const Bytes answer = Link(site.server, {.private_data = offer(0)}).remote_private_data();
    expect((answer.at(flags_offset) & flag_key) != 0, "the server gives no key");

    const auto is_believed = [&](const std::string& claim, const std::string& source,
                                 bool reserved_port) {
        const uint64_t proof =
            siphash(be64toh(load(answer, key_offset)), be64toh(load(answer, key_offset + 8)),
                    address_field(source) + address_field(site.server.host) + Bytes(1, 0));
        const Bytes data =
            offer(flag_claim | flag_proof) + address_field(claim) +
            words({static_cast<uint32_t>(proof >> 32), static_cast<uint32_t>(proof)});
        Requester client(site.server, {.private_data = data, .reserved_port = reserved_port});
        client.ping();
        return (client.link().remote_private_data().at(flags_offset) & flag_proof) != 0;
    };
    expect(is_believed(own, own, true), "a true claim is not believed");
    expect(!is_believed(own, own, false), "a claim from an unreserved port is believed");
    expect(!is_believed(own, victim, true), "a proof for another path is believed");
    expect(!is_believed(victim, own, true), "this host's key proves another's address");
    return "ignored";
}

} // namespace

Scenarios identity_scenarios() {
    return {{"claims-another-address", claim_another}};
}

} // namespace nfsrdma::peer
